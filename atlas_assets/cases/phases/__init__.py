"""The seven procedural phases, and the versioned rules that find them."""
