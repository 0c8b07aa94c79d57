"""Domain tables: their declarations, and how projections and derivations fill them."""
