"""Plugins in Claude Code's format: MCP servers, hooks, skills and commands."""
