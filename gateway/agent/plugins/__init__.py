"""Plugins in Claude Code's format: MCP servers, hooks, skills, commands and agents."""
