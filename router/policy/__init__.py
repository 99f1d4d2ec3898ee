"""Routing as pure functions over plain values: no Django and no I/O."""
