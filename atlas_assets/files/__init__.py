"""Files as they arrive: archives, JSON, and tables as people save them."""
