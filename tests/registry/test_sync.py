import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pytest

from router.pricing.editing import PriceEdits, set_prices
from router.registry.browse import describe_model
from router.registry.discovery import check_connection
from router.registry.editing import ModelEdit, edit_model
from router.registry.importing import import_registry
from router.registry.offers import read_offers
from router.registry.providers import connect_provider
from router.registry.sync import SyncRequest, sync_provider
from tests.registry.documents import document, model

pytestmark = pytest.mark.usefixtures("registry")

RECORDED = Path(__file__).parents[3] / "shared/wire/openrouter-models.json"


def listed(id="big", prompt="0.000002", window=200_000, **more):
    return {
        "id": id,
        "name": f"Acme: {id}",
        "context_length": 999_999,
        "top_provider": {"context_length": window, "max_completion_tokens": 32_000},
        "supported_parameters": ["tools", "reasoning"],
        "pricing": {"prompt": prompt, "completion": "0.00001", **more},
    }


def test_picked_models_arrive_with_their_prices_and_limits(provider):
    overrides = [
        {"min_prompt_tokens": 1000, "prompt": "0.000004"},
        {"utc_start": 2200, "utc_end": 30, "prompt": "0"},
    ]
    provider.listing = [listed(overrides=overrides), listed("auto", "-1"), listed("other"), "junk", {"id": 7}]
    connect_provider("acme", {"baseURL": provider.url()})
    report = sync_provider("acme", SyncRequest(add=["big", "auto"]))
    big, auto = describe_model("acme/big"), describe_model("acme/auto")
    assert (big.context_window, big.max_tokens, big.tools, big.structured_output) == (200_000, 32_000, 1, 0)
    assert (big.price.input, big.price.output, big.price.guessed) == ("2", "10", False)
    assert [each.stated() for each in big.price.overrides] == [
        {"abovePromptTokens": 1000, "input": "4"},
        {"utcHours": ["22:00-00:30"], "input": "0"},
    ]
    assert auto.price.guessed
    assert [each.id for each in report.offered] == ["other"]


def test_a_sync_shows_its_changes_first_and_keeps_the_users_edits(provider):
    provider.listing = [listed(name) for name in ("big", "mine", "gone")]
    connect_provider("acme", {"baseURL": provider.url()})
    sync_provider("acme", SyncRequest(add_all=True))
    edit_model("acme/mine", ModelEdit(context_window=50_000))
    set_prices(PriceEdits.model_validate({"prices": [{"model": "acme/mine", "input": 1, "output": 1}]}))
    provider.listing = [listed(name, "0.000003", 300_000) for name in ("big", "mine")]

    preview = sync_provider("acme", SyncRequest(dry_run=True))
    assert {(each.subject, each.field) for each in preview.changes} == {
        ("acme/big", "contextWindow"),
        ("acme/big", "price"),
    }
    assert {(each.subject, each.field) for each in preview.kept} == {
        ("acme/mine", "contextWindow"),
        ("acme/mine", "price"),
    }
    assert preview.missing == ["acme/gone"]
    assert describe_model("acme/big").price.input == "2"

    sync_provider("acme", SyncRequest())
    big, mine = describe_model("acme/big"), describe_model("acme/mine")
    assert (big.context_window, big.price.input) == (300_000, "3")
    assert (mine.context_window, mine.price.input) == (50_000, "1")
    assert sync_provider("acme", SyncRequest()).changes == []


def test_a_sync_fills_in_what_a_file_left_out_and_no_more(provider):
    provider.listing = [listed()]
    import_registry(document(model(maxTokens=100), baseURL=provider.url()))
    sync_provider("acme", SyncRequest())
    big = describe_model("acme/big")
    assert (big.display_name, big.max_tokens, big.context_window, big.origin) == ("Big", 100, 200_000, "file")


def test_ones_own_server_can_be_free_and_gives_its_windows(provider):
    provider.listing = [
        {"id": "served", "max_model_len": 4096},
        {"id": "/my models/a.gguf", "meta": {"n_ctx": 2048}},
    ]
    connect_provider("local", {"baseURL": provider.url() + "/chat/completions"}, free=True)
    found = [describe_model(name) for name in sync_provider("local", SyncRequest(add_all=True)).added]
    assert [(each.context_window, each.max_tokens) for each in found] == [(4096, 4096), (2048, 2048)]
    assert {(each.price.input, each.price.guessed, each.available) for each in found} == {("0", False, True)}


def test_a_refused_key_is_reported_without_the_reply_that_echoes_it(provider):
    provider.keys = {"acme": "sk-right"}
    connect_provider("acme", {"baseURL": provider.url(), "apiKey": "sk-marker"})
    result = check_connection("acme")
    assert (result.ok, "refused the key" in result.message, "marker" in result.message) == (
        False,
        True,
        False,
    )
    connect_provider("acme", {"apiKey": "sk-right"})
    assert check_connection("acme").model_count == 3


def test_a_redirect_is_not_followed(provider):
    class Moved(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(307)
            self.send_header("Location", provider.url() + "/models")
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Moved) as server:
        threading.Thread(target=server.handle_request, daemon=True).start()
        connect_provider("acme", {"baseURL": f"http://127.0.0.1:{server.server_port}", "apiKey": "sk-marker"})
        assert "redirect" in check_connection("acme").message
    assert provider.connections == 0


@pytest.mark.skipif(not RECORDED.exists(), reason="the recorded OpenRouter list is not in ../shared")
def test_openrouters_recorded_list_is_read_whole():
    recorded = json.loads(RECORDED.read_bytes())["data"]
    offers = read_offers(recorded)
    assert len(offers) == sum("text" in each["architecture"]["output_modalities"] for each in recorded)
    for raw in recorded:
        price = offers[raw["id"]].price
        if raw["pricing"]["prompt"] == "-1":
            assert price is None
        else:
            assert float(price[0].output) == pytest.approx(
                float(raw["pricing"]["completion"]) * 1e6, abs=1e-6
            )
            assert len(price[0].overrides) == len(raw["pricing"].get("overrides", ()))
