import json

import pytest

from router.errors import BadInput, NotFound, TooLarge
from router.models import PriceRow, Provider, Seed
from router.pricing.editing import PriceEdits, set_prices
from router.registry.browse import describe_model, list_models
from router.registry.draft import MOST_MODELS
from router.registry.editing import ModelEdit, edit_model
from router.registry.importing import export_registry, import_registry
from router.registry.seed import seed_registry
from router.registry.validation import examine, read_json
from tests.registry.documents import PRICE, document, model

pytestmark = pytest.mark.usefixtures("registry")


def test_every_problem_is_reported_with_its_path():
    broken = document(
        model("a", strength=11, price={"input": "cheap", "output": "-1"}),
        model("a", speed=True),
        {"id": "b\x1b[2J", "price": [PRICE, PRICE]},
        baseURL="llm.example/v1",
        apiKeyEnv="sk-or-v1-abc",
    )
    broken["providers"] |= {"builtin": {"baseURL": "http://localhost"}, "new": {}}
    problems = {each.path: each.message for each in examine(broken).problems}
    assert {path.removeprefix("providers.") for path in problems} == {
        "acme.baseURL",
        "acme.apiKeyEnv",
        "acme.models[0].strength",
        "acme.models[0].price.input",
        "acme.models[0].price.output",
        "acme.models[1].id",
        "acme.models[1].speed",
        "acme.models[2].id",
        "acme.models[2].name",
        "acme.models[2].price[1].from",
        "builtin",
        "new.baseURL",
    }
    assert "duplicate" in problems["providers.acme.models[1].id"]
    assert "sk-or" not in str(problems)


def test_a_file_with_a_problem_changes_nothing():
    with pytest.raises(BadInput, match=r"models\[1\].cost"):
        import_registry(document(model("good"), model("bad", cost=0)))
    with pytest.raises(NotFound):
        describe_model("acme/good")


def test_unknown_keys_are_ignored_with_a_notice():
    report = import_registry(
        document(model(strenght=9, price=PRICE | {"unit": "1M"}), api="openai-completions")
    )
    assert {notice.partition(":")[0] for notice in report.notices} == {
        "providers.acme.api",
        "providers.acme.models[0].strenght",
        "providers.acme.models[0].price.unit",
    }
    assert report.added_models == ["acme/big"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_files_are_read_as_editors_save_them(encoding):
    text = json.dumps(
        document(model(name="大模型", price={"input": 0.1, "output": "0,15"})), ensure_ascii=False
    )
    import_registry(read_json(text.replace(", ", ",\r\n").encode(encoding)))
    found = describe_model("acme/big")
    assert (found.display_name, found.price.input, found.price.output) == ("大模型", "0.1", "0.15")


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b'{"providers": {},\n}', "line 2, column 1"),
        (b'{"providers": {"a": {}, "a": {}}}', "'a' appears twice"),
        ('{"about": "café"}'.encode("cp1252"), "Save it as UTF-8"),
        (b"[" * 100_000, "nested too deeply"),
        (b"[]", "must hold one object"),
        (b'{"providers": {"a": {"baseURL": "http://a", "models": [{"id": "\\ud800", "name": "x"}]}}}', "id"),
    ],
    ids=range(6),
)
def test_an_unreadable_file_is_refused_with_the_cause(content, complaint):
    with pytest.raises(BadInput, match=complaint):
        import_registry(read_json(content))


def test_importing_again_replaces_what_the_file_said_and_keeps_other_edits():
    import_registry(document(model(unstable=True, strength=5, price=PRICE)))
    edit_model("acme/big", ModelEdit(speed=2, strength=6))
    report = import_registry(document(model(strength=7, price=PRICE | {"input": "3"})))
    found = describe_model("acme/big")
    assert (found.unstable, found.strength, found.speed, found.price.input) == (False, 7, 2, "3")
    assert {change.field for change in report.changes} == {"unstable", "strength", "price"}


def test_more_models_than_the_registry_holds_are_refused():
    with pytest.raises(TooLarge, match="at most 5,000"):
        import_registry(document(*(model(f"m{number}") for number in range(MOST_MODELS + 1))))


def test_a_dry_run_reports_and_stores_nothing():
    assert import_registry(document(), dry_run=True).added_providers == ["acme"]
    assert not Provider.objects.exists()


def test_export_and_import_round_trip():
    seed_registry()
    import_registry(document(tierPrices={"fast": PRICE}, maxConcurrency=3))
    edit_model("openai/gpt-5.5", ModelEdit(reasoning=False, strength=None, enabled=False))
    prices = [{"model": "openai/gpt-5.5", "from": "2026-05-01T08:30Z"} | PRICE, {"tier": "mid"} | PRICE]
    set_prices(PriceEdits.model_validate({"prices": prices}))
    exported, models = (
        export_registry(),
        list_models().model_dump(exclude={"models": {"__all__": {"edited"}}}),
    )

    rows = PriceRow.objects.count()
    assert import_registry(exported, dry_run=True).changes == []

    for table in (Provider, PriceRow, Seed):
        table.objects.all().delete()
    seed_registry()
    import_registry(read_json(json.dumps(exported).encode()))
    assert export_registry() == exported
    assert list_models().model_dump(exclude={"models": {"__all__": {"edited"}}}) == models
    assert PriceRow.objects.count() == rows
