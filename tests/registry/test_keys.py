import json
import os
import stat

import pytest
from django.db import connection

from router.errors import BadInput
from router.models import Provider
from router.registry.catalog import current_catalog
from router.registry.grants import NeedsConfirmation
from router.registry.importing import import_registry
from router.registry.key_store import stored_keys
from router.registry.providers import ProviderEdit, edit_provider, remove_provider
from router.registry.seed import seed_registry
from router.storage.clock import ordered
from tests.registry.documents import document

pytestmark = pytest.mark.usefixtures("registry")

ELSEWHERE = "https://elsewhere.example/v1"


def key_of(provider):
    return current_catalog().provider(provider).api_key


@pytest.mark.parametrize(("key", "variable"), [("acme", "ACME_API_KEY"), ("my-llm", "MY_LLM_KEY")])
def test_a_new_provider_may_name_its_own_variable_and_the_import_says_where_it_goes(
    monkeypatch, key, variable
):
    monkeypatch.setenv(variable, "sk-marker")
    report = import_registry(document(key=key, apiKeyEnv=variable))
    assert report.notices == [f"{key}: the key in ${variable} will be sent to https://llm.example"]
    assert key_of(key) == "sk-marker"


@pytest.mark.parametrize(
    ("key", "variable"),
    [
        ("acme", "OPENAI_API_KEY"),
        ("openai", "OPENAI_API_KEY"),
        ("anthropic", "ANTHROPIC_API_KEY"),
        ("stripe", "STRIPE_API_KEY"),
        ("acme", "ZETA_API_KEY"),
        ("prod", "PROD_BILLING_API_KEY"),
        ("prod-openai", "PROD_OPENAI_API_KEY"),
        ("application", "APP_KEY"),
        ("database", "DATABASE_URL"),
        ("secret", "SECRET_KEY"),
        ("aws", "AWS_SECRET_ACCESS_KEY"),
    ],
)
def test_a_file_cannot_quietly_claim_another_variable(monkeypatch, key, variable):
    seed_registry()
    before = current_catalog()
    with pytest.raises(NeedsConfirmation, match=rf"\${variable} to https://llm.example"):
        import_registry(document(key=key, apiKeyEnv=variable))
    assert current_catalog() is before
    monkeypatch.setenv(variable, "sk-marker")
    import_registry(document(key=key, apiKeyEnv=variable), confirm=True)
    assert key_of(key) == "sk-marker"


def test_a_file_cannot_try_many_variables_in_the_hope_that_one_is_set():
    def naming(*keys):
        each = [document(key=key, apiKeyEnv=f"{key.upper()}_API_KEY")["providers"] for key in keys]
        return {"providers": {key: fields for one in each for key, fields in one.items()}}

    with pytest.raises(NeedsConfirmation, match=r"4 variables to other machines: \$A_API_KEY to https"):
        import_registry(naming("a", "b", "c", "d"))
    assert import_registry(naming("a", "b", "c")).added_providers == ["a", "b", "c"]


@pytest.mark.parametrize("url", [ELSEWHERE, "http://llm.example/v1", "https://llm.example:8443/v1"])
def test_a_key_does_not_follow_its_provider_to_another_origin(url):
    import_registry(document(apiKeyEnv="ACME_API_KEY"))
    with pytest.raises(NeedsConfirmation):
        edit_provider("acme", ProviderEdit(base_url=url))
    with pytest.raises(NeedsConfirmation):
        import_registry(document(apiKeyEnv="ACME_API_KEY", baseURL=url))
    remove_provider("acme")
    with pytest.raises(NeedsConfirmation):
        import_registry(document(apiKeyEnv="ACME_API_KEY", baseURL=url))


def test_another_path_on_the_same_host_needs_no_confirmation(monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "sk-marker")
    import_registry(document(apiKeyEnv="ACME_API_KEY"))
    edit_provider("acme", ProviderEdit(base_url="https://LLM.example:443/v2"))
    assert key_of("acme") == "sk-marker"


def test_a_shipped_provider_moved_by_a_file_leaves_its_key_behind(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "sk-marker")
    seed_registry()
    moved = {"providers": {"openai": {"baseURL": ELSEWHERE}}}
    import_registry(moved)
    assert import_registry(moved).changes == []
    assert (current_catalog().provider("openai").base_url, key_of("openai")) == (ELSEWHERE, None)


def test_a_stored_key_moves_only_when_that_is_confirmed():
    import_registry(document())
    edit_provider("acme", ProviderEdit(api_key="sk-marker"))
    with pytest.raises(NeedsConfirmation, match="stored key"):
        import_registry(document(baseURL=ELSEWHERE))
    assert stored_keys()["acme"].origin == "https://llm.example"
    edit_provider("acme", ProviderEdit(base_url=ELSEWHERE, confirm=True))
    assert key_of("acme") == "sk-marker"


def test_the_binding_holds_even_when_the_row_was_changed_some_other_way(monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "sk-from-env")
    import_registry(document(apiKeyEnv="ACME_API_KEY"))
    edit_provider("acme", ProviderEdit(api_key="sk-stored"))
    with ordered() as transaction:
        Provider.objects.update(layers={"file": {"baseURL": ELSEWHERE, "apiKeyEnv": "ACME_API_KEY"}})
        transaction.config_changed()
    assert key_of("acme") is None
    assert "not approved" in current_catalog().provider("acme").unavailable


@pytest.mark.skipif(connection.vendor != "sqlite", reason="PostgreSQL keeps it encrypted: see tests/cluster")
def test_a_pasted_key_is_kept_in_an_owner_only_file_and_nowhere_else(tmp_path):
    import_registry(document())
    edit_provider("acme", ProviderEdit(api_key=" sk-marker \n"))
    [file] = tmp_path.iterdir()
    assert os.name == "nt" or stat.S_IMODE(file.stat().st_mode) == 0o600
    assert key_of("acme") == "sk-marker"
    assert "sk-marker" not in repr(current_catalog()) + json.dumps(list(Provider.objects.values()))
    remove_provider("acme")
    assert "sk-marker" not in file.read_text()


@pytest.mark.parametrize(
    "fields",
    [
        {"baseURL": "https://me:sk-marker@llm.example/v1"},
        {"baseURL": "https://llm.example/v1?key=sk-marker"},
        {"apiKeyEnv": "sk-marker"},
        {"apiKeyEnv": "gsk_marker4fA9x7Qw2Lm8Zt5Rb1Nc6Vy"},
    ],
)
def test_a_key_put_where_it_would_be_shown_is_refused_without_being_repeated(fields):
    with pytest.raises(BadInput) as refusal:
        import_registry(document(**fields))
    assert "marker" not in str(refusal.value) + str(refusal.value.details())
