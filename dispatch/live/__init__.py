"""Live updates for open matrices."""
