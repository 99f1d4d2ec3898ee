"""Small open models that run on this machine, for when no provider is connected."""
