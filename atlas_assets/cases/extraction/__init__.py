"""A PDF export as movements and documents."""
