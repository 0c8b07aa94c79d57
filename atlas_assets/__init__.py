"""Brazil's official public data as hashed, versioned evidence and checked audit comparisons."""

__version__ = "0.1.0"
