"""What the task × model matrix shows, for its page and its WebSocket alike."""
