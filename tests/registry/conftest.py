import pytest

from router.registry.presets import PRESETS


@pytest.fixture
def registry(db, settings, tmp_path, monkeypatch):
    """An empty registry, with its own key store and none of this machine's provider keys."""
    settings.SWARM_HOME = tmp_path
    for variable in ("SWARM_BUILTIN_MODELS", "ACME_API_KEY", *(each.api_key_env for each in PRESETS)):
        if variable:
            monkeypatch.delenv(variable, raising=False)
