"""The parts of a synthetic history: its models and prompts, its calendar, and its outcomes."""
