"""MCP servers that an admin has added as sources of tools."""

from django.db import models


class ToolServer(models.Model):
    name = models.SlugField(max_length=30, unique=True)
    url = models.CharField(max_length=500, blank=True)  # streamable HTTP, or else
    command = models.JSONField(default=list)  # a program and its arguments, spoken to over stdio
