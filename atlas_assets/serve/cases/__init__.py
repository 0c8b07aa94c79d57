"""Court cases over HTTP and MCP. All of it is behind the token, but for a signed download."""
