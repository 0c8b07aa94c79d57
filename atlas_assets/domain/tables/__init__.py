"""One module an area: its tables, and the projections from each source into them."""
