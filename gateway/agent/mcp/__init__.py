"""MCP servers: their tools, and their channels."""
