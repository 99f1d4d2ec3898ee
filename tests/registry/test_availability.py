import pytest

from router import preferences
from router.notices import open_notices
from router.policy.ranks import complete_ranks
from router.registry.catalog import current_catalog
from router.registry.editing import ModelEdit, edit_model
from router.registry.importing import import_registry
from router.registry.providers import ProviderEdit, edit_provider, pause_provider, resume_provider
from router.registry.seed import seed_registry
from tests.registry.documents import PRICE, document, model

pytestmark = pytest.mark.usefixtures("registry")

SMALL, LARGE = (f"builtin/HuggingFaceTB/SmolLM2-{size}-Instruct" for size in ("135M", "360M"))


def available():
    return {card.name for card in current_catalog().cards if not card.unavailable}


def test_with_no_key_only_the_builtin_models_work_and_the_others_say_how_to_connect():
    seed_registry()
    catalog = current_catalog()
    assert available() == {SMALL, LARGE}
    assert "OPENAI_API_KEY" in catalog.entry("openai/gpt-6-luna").card.unavailable
    small, large = catalog.entry(SMALL).card, catalog.entry(LARGE).card
    assert (small.fast, small.coding, large.fast, large.reasoning, large.coding) == (1, 0, 0, 1, 1)


def test_a_key_in_the_environment_connects_its_provider(monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", " sk-marker\n")
    import_registry(document(apiKeyEnv="ACME_API_KEY"))
    assert available() == {"acme/big"}
    assert current_catalog().provider("acme").api_key == "sk-marker"


def test_builtin_models_work_beside_others_only_when_turned_on():
    import_registry(document())
    assert available() == {"acme/big"}
    preferences.update(use_builtin=True)
    assert available() == {"acme/big", SMALL, LARGE}


def test_a_paused_provider_does_not_hand_its_work_to_the_builtin_models():
    import_registry(document())
    pause_provider("acme", "no credit")
    pause_provider("acme", "another call failed too")
    assert available() == set()
    assert [notice.text for notice in open_notices()] == [
        "acme is paused: no credit. Put that right, then resume it."
    ]
    resume_provider("acme")
    assert (available(), open_notices()) == ({"acme/big"}, [])


def test_a_new_key_ends_a_pause(monkeypatch):
    monkeypatch.setenv("ACME_API_KEY", "sk-bad")
    import_registry(document(apiKeyEnv="ACME_API_KEY"))
    pause_provider("acme", "the key sk-bad was refused")
    assert current_catalog().provider("acme").paused == "the key [key] was refused"
    edit_provider("acme", ProviderEdit(api_key="sk-good"))
    assert (available(), open_notices()) == ({"acme/big"}, [])


def test_a_disabled_model_or_provider_gets_no_work():
    import_registry(document(model("big"), model("small")))
    edit_model("acme/big", ModelEdit(enabled=False))
    assert available() == {"acme/small"}
    edit_provider("acme", ProviderEdit(enabled=False))
    assert available() == {SMALL, LARGE}


def test_other_builtin_models_are_chosen_by_a_setting(monkeypatch):
    edit_model(SMALL, ModelEdit(name="Tiny"))
    monkeypatch.setenv("SWARM_BUILTIN_MODELS", "/models/mine")
    preferences.update()
    [entry] = current_catalog().entries.values()
    assert (entry.model_id, entry.card.fast, entry.card.coding) == ("/models/mine", True, True)


def test_an_unchanged_catalog_costs_one_query(django_assert_num_queries):
    import_registry(document())
    first = current_catalog()
    with django_assert_num_queries(1):
        assert current_catalog() is first


def test_missing_ranks_are_guessed_from_the_price_and_never_from_the_name():
    cheap = {"input": "0.1", "output": "0.4"}
    models = model("gemini-mini", price=PRICE | {"output": "40"}), model("ultra", price=cheap, speed=2)
    import_registry(document(*models))
    dear, cheap = (current_catalog().entry(f"acme/{each['id']}") for each in models)
    assert (dear.card.tier, cheap.card.tier) == ("strong", "fast")
    assert dear.card.ranks_guessed
    assert (cheap.card.speed, cheap.guessed) == (2, {"strength", "cost", "tier"})


def test_a_dearer_model_is_never_guessed_weaker_or_cheaper():
    guesses = [complete_ranks(2**step * 1e-9, 2**step * 4e-9) for step in range(20)]
    assert [each.strength for each in guesses] == sorted(each.strength for each in guesses)
    assert [each.cost for each in guesses] == sorted((each.cost for each in guesses), reverse=True)
    assert (guesses[0].cost, guesses[-1].cost) == (10, 1)
