"""How each sort of example is tried. One that no trial claims fails."""

import asyncio
import json
import re
import sys
import tomllib

import jsonschema
import pytest
import yaml
from django.template import engines
from django.test import RequestFactory
from mcp import Client, StdioServerParameters

from dispatch.intake.reader import read_batch
from router.errors import BadInput
from router.pricing.editing import PriceEdit
from swarm_site.api.root import api
from tests.docs.manual import ROOT

# Asks every hook for what it offers, and tells the subscribers of a rating.
_USE_PLUGINS = """
import django
django.setup()
from dispatch.batches.ratings import Rating, give_rating
from router.plugins import collect
from swarm_site.plugin import CheckType, Kind, Tool
for hook, sort in {"swarm_kinds": Kind, "swarm_tools": Tool, "swarm_checks": CheckType}.items():
    collect(hook, sort)
give_rating(Rating(model="acme/big", kind="general", correct=True))
"""
# For each message that the manual quotes, a file that draws it.
_MISTAKES = [
    b"Title\n\nID,prompt\n1,a\n2,b\n1,c\n",
    b"id,question\n1,Why?\n",
]


def try_example(example, desk):
    text = example.text
    match example.language:
        case "sh":
            desk.shell(example)
        case "python" if "@hookimpl" in text:
            _plugin(text, desk)
        case "python":
            desk.python(example)
        case "json":
            _json(json.loads(text), desk)
        case "jsonl" | "csv" | "tsv":
            read_batch(text.encode(), f"batch.{example.language}")
        case "toml" if "entry-points" in text:
            example_plugin = tomllib.loads((ROOT / "examples/plugin/pyproject.toml").read_text())
            assert tomllib.loads(text)["project"]["entry-points"] == example_plugin["project"]["entry-points"]
        case "yaml" if "scrape_configs" in text:
            [job] = yaml.safe_load(text)["scrape_configs"]
            assert "# TYPE swarm_" in desk.site.api.get(job["metrics_path"]).text
        case "html" if "{% extends" in text:
            page = engines["django"].from_string(text).render({"request": RequestFactory().get("/")})
            assert all(words in page for words in re.findall(r"%}([^{<]+)", text) if words.strip())
        case "text" if text.startswith("row "):
            assert text.splitlines() == [_refusal_of(content) for content in _MISTAKES]
        case _:
            pytest.fail("Nothing tries this sort of example. Add a trial, or list it in exceptions.py.")


def _json(value, desk):
    match value:
        case {"tasks": _} | {"rows": _} | [*_]:
            read_batch(json.dumps(value).encode(), "batch.json")
        case {"providers": dict()}:
            _registry(value, desk)
        case {"id": _, "name": _}:
            provider = {"baseURL": desk.provider.url(), "models": [value]}
            _registry({"providers": {"example": provider}}, desk)
        case {"input": _, "output": _}:
            PriceEdit.model_validate(value)
        case {"error": {"field": _}}:
            jsonschema.validate(value, api.get_openapi_schema()["components"]["schemas"]["Error"])
        case {"mcpServers": {"swarm": {"command": "swarm", "args": arguments}}}:
            assert asyncio.run(_ask_mcp(desk, arguments, lambda client: client.list_tools())).tools
        case {"name": tool, "arguments": arguments}:
            result = asyncio.run(_ask_mcp(desk, ["mcp"], lambda client: client.call_tool(tool, arguments)))
            assert not result.is_error, result.content
        case _:
            pytest.fail("No reader is known for this JSON. Add one, or list it in exceptions.py.")


def _registry(document, desk):
    findings = desk.home.json("models", "validate", "-", input=json.dumps(document))
    assert not any(each for each in findings.values() if isinstance(each, list)), findings


async def _ask_mcp(desk, arguments, ask):
    async with Client(StdioServerParameters(command="swarm", args=arguments, env=desk.home.env)) as client:
        return await ask(client)


def _plugin(source, desk):
    folder = desk.folder / "plugin"
    (metadata := folder / "example-1.dist-info").mkdir(parents=True, exist_ok=True)
    (metadata / "METADATA").write_text("Name: example\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[swarm_router]\nexample = example\n")
    (folder / "example.py").write_text(f"{source}\nprint('loaded')")
    done = desk.run(
        [sys.executable, "-B", "-c", _USE_PLUGINS],
        PYTHONPATH=str(folder),
        DJANGO_SETTINGS_MODULE="swarm_site.settings",
    )
    assert "loaded" in done.stdout
    assert not done.stderr, done.stderr  # where a plugin's faults are reported


def _refusal_of(content):
    with pytest.raises(BadInput) as refusal:
        read_batch(content, "batch.csv")
    return str(refusal.value)
