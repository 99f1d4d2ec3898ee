"""One installation meets hostile text and a provider that echoes its key. Then all that it shows is read."""

import csv
import io
import json
import re
from types import SimpleNamespace
from urllib.parse import urlencode

import openpyxl
import pytest

from tests.access.tour import is_page, printed, responses, unpacked
from tests.matrix.viewers import watching
from tests.support.provider import Answer, Call, Fail, Provider, Raw
from tests.support.rig import Rig
from tests.support.site import POSTGRES_URL, Site, new_home

SECRET = "7f3a9c1e5b2d4680"
KEYS = {"acme": f"sk-pasted-{SECRET}", "zeta": f"sk-exported-{SECRET}"}

MARKUP = '=1+1"><planted>[a](javascript:b)'
HOSTILE = f"{MARKUP} \x1b[2J\x1b]0;c\x07\x9b1m\u202e\r\nX-Planted: ![d](http://planted.invalid/d.png)"
MODEL_ID = '"><planted>é%0d%0a'
MODEL = f"acme/{MODEL_ID}"
CONTROL = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202e]|\r(?!\n)")

ECHOES = {
    "refusal": lambda text: Fail(400, text, code=text),
    "page": lambda text: Raw(text.encode(), 404),
    "cut": lambda text: Answer("a b", after=1, then=Fail(400, text)),
    "answer": lambda text: Answer([text], reasoning=[text]),
    "call": lambda text: Call(text, {"code": text}),
    "unauthorised": lambda text: Fail(401, text, "invalid_api_key"),  # last, for it pauses the provider
}

# Python's own sockets are watched by this hook, and HTTP by any library is sent to a proxy.
WATCH_SOCKETS = """
import sys

def watch(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname", "socket.connect", "socket.sendto"):
        address = arguments[0] if "get" in event else arguments[1]
        with open(__file__ + ".log", "a") as log:
            print(address[0] if isinstance(address, tuple) else address, file=log)

sys.addaudithook(watch)
"""


def echo(request):
    text, way = f"{HOSTILE} {request.key}", request.prompt.split()[-1]
    if way == "pieces":
        return Answer([text[:-8], text[-8:]])
    return ECHOES["answer" if request.tool_results else way](text)


def tasks(model, *ways):
    return [
        {"id": f"{MARKUP} {way}", "prompt": f"{HOSTILE} {way}", "model": model, MARKUP: HOSTILE}
        | {"mode": "subagent" if way == "call" else "direct", "expected": HOSTILE}
        for way in ways
    ]


@pytest.fixture(scope="module")
def outside():
    with Provider() as proxy:
        yield proxy


@pytest.fixture(scope="module")
def watched(prepared_home, tmp_path_factory, outside):
    folder = tmp_path_factory.mktemp("watched")
    (folder / "sitecustomize.py").write_text(WATCH_SOCKETS)
    with new_home(folder, like=prepared_home) as home:
        for name in [name for name in home.env if re.search("(?i)_proxy$|_API_KEY$|^HF_HUB_", name)]:
            del home.env[name]
        home.env |= dict.fromkeys(("HTTP_PROXY", "HTTPS_PROXY"), f"http://127.0.0.1:{outside.port}")
        home.env |= {"PYTHONPATH": str(folder), "ZETA_API_KEY": KEYS["zeta"]}
        with Site(home) as site:
            yield site


@pytest.fixture(scope="module")
def shown(watched, module_provider):
    site, provider, folder = watched, module_provider, watched.home.path.parent
    rig, session = Rig(site, provider), site.signed_in()
    provider.script = echo
    provider.listing = [{"id": "new", "name": f"{MARKUP} {KEYS['acme']}"}, {"id": "odd", "name": HOSTILE}]
    models = [{"id": MODEL_ID, "name": MARKUP}]
    rig.call("POST", "/registry", provider.registry("acme", models=models, displayName=MARKUP))
    rig.call("PATCH", "/providers/acme", {"apiKey": KEYS["acme"]})
    rig.call("POST", "/registry", provider.registry("zeta", models=["big"], apiKeyEnv="ZETA_API_KEY"))
    rig.providers += KEYS

    turns = {}
    for way in ECHOES:
        for stream in (False, True):
            chat = {"model": MODEL, "messages": [{"role": "user", "content": f"{HOSTILE} {way}"}]}
            turns[way, stream] = site.api.post("/v1/chat/completions", json=chat | {"stream": stream})
    rig.call("POST", "/providers/acme/resume")

    work = [*tasks(MODEL, "answer", "pieces", "refusal", "page", "cut", "call")]
    rig.run(tasks(MODEL, "answer"), escalations=0)  # it is named after its prompt
    batch = rig.submit(work + tasks("zeta/big", "unauthorised"), name=MARKUP, escalations=0)
    results = rig.results(rig.wait(batch))
    task = results[0]["task_id"]
    with watching(site, session, batch, {"task": task}) as viewer:
        events = viewer.until(lambda: viewer.rows_sent).parts

    first = [
        f"/{area}/{row['task_id']}{end}"
        for row in results
        for area, end in (("tasks", "/"), ("api/tasks", ""))
    ]
    first += [f"/api/batches/{batch}/results?format={format}" for format in ("csv", "xlsx")]
    first += [f"/models/provider/?key={key}" for key in KEYS]
    first += [f"/models/{page}/?{urlencode({'name': MODEL})}" for page in ("model", "model/edit", "compare")]
    first += [f"/batches/{each['id']}/" for each in rig.get("/batches")["batches"]]
    first += [f"/batches/new/?copy={batch}", f"/batches/?{urlencode({'q': HOSTILE})}"]
    ids = {"batch_id": batch, "task_id": task, "name": "zeta/big"}
    ids["attempt_id"] = rig.attempts(results[0])[0]["id"]
    ids["decision_id"] = rig.get("/decisions")["decisions"][0]["id"]
    replies = responses(site, session, first, ids)
    replies["plan"] = session.post("/batches/new/preview/", data={"text": json.dumps(rig.spec(work))})
    replies["bad plan"] = session.post("/batches/new/preview/", files={"file": (MARKUP, f"{MARKUP},b\n1,2")})
    replies["sync"] = session.post("/models/provider/sync/?key=acme")

    (file := folder / "batch.json").write_text(json.dumps(rig.spec(work, escalations=0)))
    (bad := folder / "bad.json").write_text(json.dumps([{"prompt": "a", "kind": HOSTILE[:60]}]))
    either_way = [
        *(["preview", file], ["preview", bad], ["run", file, "--yes", "--again"]),
        *(["batches", "list"], ["batches", "show", batch], ["ranking"], ["stats"], ["flywheel", "log"]),
        *(["models", "list"], ["models", "test", "acme"], ["models", "sync", "acme", "--dry-run"]),
        *(["models", "validate", bad], ["prices", "list"], ["prices", "history"]),
    ]
    commands = [
        *either_way,
        *([*command, "--json"] for command in either_way),
        *(["batches", "export", batch, "--out", "-"], ["flywheel", "export"], ["models", "export"]),
        *(["stats", "--csv", "usage"], ["stats", "--csv", "calls"], ["backup"]),
    ]
    output = printed(site.home, commands)
    return SimpleNamespace(turns=turns, results=results, events=events, replies=replies, output=output)


def test_a_key_that_its_provider_echoes_is_nowhere(shown, watched, module_provider):
    assert {request.key for request in module_provider.requests} == set(KEYS.values())
    assert all("[key]" in f"{row['answer']} {row['error']}" for row in shown.results[:-1])
    assert all("[key]" in turn.text for turn in shown.turns.values())

    places = {"log": watched.log.encode(), "events": json.dumps(shown.events).encode()}
    for place, reply in (shown.turns | shown.replies).items():
        places[place] = unpacked(reply.content) + str(reply.headers.raw).encode()
    places |= {command: text.encode() for command, text in shown.output.items()}
    files = [path for path in watched.home.path.rglob("*") if path.is_file()]
    assert "backups" in {path.parent.name for path in files}
    places |= {path.name: path.read_bytes() for path in files}
    holders = {place for place, content in places.items() if SECRET.encode() in content}
    assert holders == (set() if POSTGRES_URL else {"provider-keys.json"})


def test_no_page_or_event_takes_text_for_markup(shown):
    pages = {place: reply.text for place, reply in shown.replies.items() if is_page(reply)} | shown.events
    assert sum("&lt;planted&gt;" in page for page in pages.values()) > 20
    planted = re.compile(r'<planted|<[^<>]*\s(?:href="javascript:|src="http)')
    assert [place for place, page in pages.items() if planted.search(page)] == []
    for place, reply in shown.replies.items():
        if "<planted>" in reply.text and not place.startswith("/v1/"):
            assert reply.headers["X-Content-Type-Options"] == "nosniff", place


def test_no_sheet_takes_text_for_a_formula(shown):
    sheets = [
        reply for reply in shown.replies.values() if "text/csv" in reply.headers.get("content-type", "")
    ]
    assert len(sheets) >= 5
    for sheet in sheets:
        cells = [cell for row in csv.reader(io.StringIO(sheet.text, newline="")) for cell in row]
        assert any("planted" in cell for cell in cells), sheet.url
        assert not any(cell.startswith("=") for cell in cells), sheet.url
    workbook = next(reply for place, reply in shown.replies.items() if place.endswith("=xlsx"))
    cells = [cell for row in openpyxl.load_workbook(io.BytesIO(workbook.content)).active for cell in row]
    assert {cell.data_type for cell in cells if str(cell.value).startswith("=")} == {"s"}


def test_no_header_is_broken(shown):
    assert shown.turns["answer", True].headers["X-Swarm-Model"] == "acme/%22%3E%3Cplanted%3E%C3%A9%250d%250a"
    for reply in (shown.turns | shown.replies).values():
        assert "x-planted" not in reply.headers
        assert all(value.isascii() and value.isprintable() for value in reply.headers.values())


def test_no_control_code_reaches_a_terminal(shown, watched):
    assert sum("planted" in text for text in shown.output.values()) > 20
    output = shown.output | {"log": watched.log}
    assert [command for command, text in output.items() if CONTROL.search(text) or "Traceback" in text] == []


def test_each_command_that_is_asked_for_json_prints_it(shown):
    asked = {command: text for command, text in shown.output.items() if "--json" in command}
    answered = [command for command, text in asked.items() if not text.startswith("Error: tasks[0].kind")]
    assert [command for command in answered if not re.search(r"^[{[]$", asked[command], re.M)] == []


def test_nothing_was_contacted_but_the_provider(shown, watched, outside):
    hosts = set((watched.home.path.parent / "sitecustomize.py.log").read_text().split())
    assert "127.0.0.1" in hosts
    assert {host for host in hosts if not host.startswith("/")} <= {"127.0.0.1", "::1", "localhost"}
    assert outside.connections == 0
