"""Whether a supplier was barred from contracting with a buyer on a date."""
