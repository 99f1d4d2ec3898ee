"""Wiring: settings, URLs, sign-in, the `swarm` command and the MCP server."""
