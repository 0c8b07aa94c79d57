"""The one query layer. REST, the portal, reports, feeds and MCP are views over these functions."""
