"""The HTTP API: every app's routes behind one key check and one shape of error."""
