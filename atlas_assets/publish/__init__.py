"""Checks, the release gate, and reading, verifying and citing what was released."""
