"""The MCP server: eleven tools over the functions that the pages, the API and the commands use."""
