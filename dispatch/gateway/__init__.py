"""The OpenAI-compatible gateway: each turn is routed, capped, logged and rated like a task."""
