"""The serving index: point look-ups and search over a release, from files on local disk."""
