"""REST, GraphQL, portal, reports and MCP: thin views over one query layer. It starts no run itself."""
