"""Optional help from a language model and from Wikidata. It feeds the graph only, and never a rule."""
