"""One module a source: its part of the sample, and how its host answers."""
