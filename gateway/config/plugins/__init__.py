"""Reads what installed plugins declare for the configuration: their manifests, agents and MCP servers."""
