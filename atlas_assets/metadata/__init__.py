"""What Atlas says about its tables, and the five rules that this metadata must meet."""
