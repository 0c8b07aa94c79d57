"""Finds names in Portuguese text with registers and patterns: no model and no key."""
