"""Immutable files, and the catalog whose transactions make them exist."""
