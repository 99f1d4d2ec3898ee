"""Talking to providers: what is sent, how replies are read, and what to do about errors."""
