"""The one pool of tools, who may use which, and the MCP servers that most of them come from."""
