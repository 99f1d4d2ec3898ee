import json
from datetime import UTC, datetime

import jsonschema
import pytest
from django.conf import settings

from router.errors import Conflict
from router.learning.routing import current_router
from router.money import to_usd
from router.policy.demand import Demand, RouteOptions
from router.pricing.editing import PriceEdits, set_prices
from router.pricing.tariff import Tokens
from router.registry.browse import describe_model, list_models
from router.registry.catalog import current_catalog
from router.registry.document import json_schema
from router.registry.editing import ModelEdit, edit_model, remove_model, revert_model
from router.registry.importing import import_registry
from router.registry.presets import PRESETS
from router.registry.seed import seed_registry
from router.registry.validation import examine
from tests.registry.documents import PRICE, document, model

SHIPPED = json.loads((settings.FIXTURES / "registry.json").read_bytes())
SCHEMA = json.loads((settings.FIXTURES / "registry.schema.json").read_bytes())


@pytest.fixture
def release(registry, tmp_path):
    def ship(catalogue):
        (path := tmp_path / "registry.json").write_text(json.dumps(catalogue))
        seed_registry(path)

    return ship


def test_the_catalogue_is_valid_and_has_no_unknown_key():
    findings = examine(SHIPPED)
    assert findings.problems + findings.notices == []
    jsonschema.validate(SHIPPED, SCHEMA)


def test_the_schema_is_current_and_refuses_a_bad_rank():
    assert json_schema() == SCHEMA, "run: swarm models schema > fixtures/registry.schema.json"
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(document(model(strength=11)), SCHEMA)


def test_every_shipped_price_is_dated_and_every_provider_has_its_preset():
    presets = {each.key: (each.base_url, each.api_key_env) for each in PRESETS}
    for key, provider in SHIPPED["providers"].items():
        assert presets[key] == (provider["baseURL"], provider["apiKeyEnv"])
        for given in (each.get("price", []) for each in provider["models"]):
            assert all("asOf" in price for price in (given if isinstance(given, list) else [given]))


@pytest.mark.parametrize(
    ("providers", "least"),
    [
        (list(SHIPPED["providers"]), 3),
        (["openai"], 3),
        (["openrouter"], 3),
        (["cfgpu"], 3),
        (["deepseek"], 2),
    ],
)
def test_unlike_tasks_are_planned_onto_different_models(registry, monkeypatch, providers, least):
    for key in providers:
        monkeypatch.setenv(SHIPPED["providers"][key]["apiKeyEnv"], "made-up")
    seed_registry()
    demands = [
        Demand(text="…", input_tokens=30, kind=kind) for kind in ("fast", "reasoning", "coding", "general")
    ]
    plan = current_router().plan(demands, RouteOptions(policy="rules"))
    assert len({choice.model for choice in plan.choices}) >= least


def test_deepseek_charges_double_at_its_weekday_peaks_only(registry):
    seed_registry()
    tariff = current_catalog().entry("deepseek/deepseek-v4-pro").tariff
    times = [datetime(2027, 1, day, hour, tzinfo=UTC) for day, hour in ((4, 2), (4, 5), (9, 2))]
    assert [to_usd(tariff.bill(Tokens(input=10**6), at).cost) for at in times] == ["1.32", "0.66", "0.66"]


def test_an_unchanged_catalogue_is_not_loaded_again(registry, django_assert_num_queries):
    seed_registry()
    with django_assert_num_queries(2):
        seed_registry()


def test_an_upgrade_brings_what_is_new_and_keeps_the_users_edits(release):
    release(
        document(model("big", strength=8, speed=4, price=PRICE), model("small", price=PRICE), model("old"))
    )
    edit_model("acme/big", ModelEdit(strength=10))
    set_prices(
        PriceEdits.model_validate(
            {"prices": [PRICE | {"model": "acme/big", "input": "1", "from": "2026-01-01"}]}
        )
    )
    dearer = [PRICE, PRICE | {"input": "3", "from": "2026-06-01"}]
    release(
        document(model("big", strength=7, speed=6, price=dearer), model("small", price=dearer), model("new"))
    )

    big = describe_model("acme/big")
    assert (big.strength, big.speed, big.price.input, big.edited) == (10, 6, "1", ["strength"])
    assert describe_model("acme/small").price.input == "3"
    assert (describe_model("acme/new").enabled, describe_model("acme/old").enabled) == (True, False)
    revert_model("acme/big")
    assert describe_model("acme/big").strength == 7


def test_an_upgrade_leaves_alone_the_users_own_provider_of_the_same_name(release):
    import_registry(document(model("mine"), baseURL="http://localhost:11434/v1"))
    release(document(model("theirs"), apiKeyEnv="ACME_API_KEY"))
    assert [each.name for each in list_models().models if each.available] == ["acme/mine"]


def test_a_shipped_model_is_disabled_not_removed(release):
    release(document())
    with pytest.raises(Conflict, match="Disable it"):
        remove_model("acme/big")
