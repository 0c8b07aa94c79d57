"""The MCP server: the query layer as tools for a language model."""
