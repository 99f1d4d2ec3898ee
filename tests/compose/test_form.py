"""What the form reads, keeps and copies."""

import html
import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.http import QueryDict
from django.utils.http import urlencode

from dispatch.batches.quote import make_quote
from dispatch.batches.submit import submit
from dispatch.compose.copying import find_original
from dispatch.compose.draft import read_spec
from dispatch.compose.form import fields_of
from dispatch.compose.uploads import Upload
from dispatch.intake.reader import parse_batch
from dispatch.models import Batch
from router.registry.importing import import_registry
from tests.compose.conftest import signed_in


def form_of(**fields):
    return QueryDict(urlencode(fields, doseq=True))


def preview(client, **fields):
    response = client.post("/batches/new/preview/", fields)
    assert response.status_code == 200
    return html.unescape(response.content.decode())


def test_a_files_options_hold_until_the_form_sets_them(member):
    text = json.dumps({"budget": "2", "repeats": True, "policy": "rules", "max_tokens": 9, "tasks": ["Hi"]})
    file = Upload("", text.encode())
    left = read_spec(file, form_of(budget="", repeats="", dial=""))
    assert (left.budget, left.repeats, left.policy) == (2, True, "rules")

    changed = read_spec(file, form_of(budget="0,5", repeats="false", dial="best"))
    assert (changed.budget, changed.repeats, changed.policy, changed.preset) == (0.5, False, None, "best")
    page = preview(member, text=text, budget="1")
    assert "max_tokens: 9" in page
    assert "budget: 2" not in page


@pytest.mark.parametrize(
    "batch",
    [
        {"tasks": ["One", "Two"], "preset": "best", "system": "Be brief.\nBe kind.", "use_rankings": False},
        {
            "tasks": [{"id": "a", "prompt": "x\ny", "owner": "Ops", "expected": "z"}],
            "seed": 0,
            "escalations": 0,
        },
        {"tasks": [{"q": "One"}], "prompt_column": "q", "policy": "rules", "providers": ["builtin"]},
        {"tasks": ["One"], "check": {"type": "number", "value": 1, "tolerance": 0.1}, "answer_value": "0.02"},
        {"tasks": ["One"], "check": {"type": "regex", "value": "a+"}, "params": {"temperature": 0}},
        {
            "rows": [{"text": "One", "id": "007"}],
            "template": "Read {text}",
            "outputs": {
                "size": ["big, heavy", "small"],
                "code": ["1", "2"],
                "share": [0.5, 1.5],
                "n": [1, 2],
            },
        },
    ],
)
def test_an_untouched_copy_is_the_same_work(member, batch):
    first = submit(make_quote(parse_batch(batch)), by="tests")
    original = find_original(str(first.id))
    fields = fields_of(original.options)
    outputs = fields.pop("outputs")
    fields |= {f"output_{part}": [each[part] for each in outputs] for part in (outputs[0] if outputs else ())}
    source = Upload("", text.encode()) if (text := original.as_text()) else original

    assert make_quote(read_spec(source, form_of(**fields))).fingerprint == first.fingerprint
    assert member.get(f"/batches/new/?copy={first.id}").status_code == 200


def test_a_copy_stays_bound_to_a_provider_that_is_not_connected(member):
    first = submit(make_quote(parse_batch({"tasks": ["Hi"], "providers": ["openai"]})), by="tests")
    assert 'value="openai" checked' in member.get(f"/batches/new/?copy={first.id}").content.decode()
    page = preview(member, copy=first.id, providers="openai")
    assert "No model can take task 1" in page
    assert 'id="run"' not in page


def test_what_cannot_be_copied_is_refused(member):
    log = Batch.objects.create(is_gateway=True)
    erased = Batch.objects.create(text_deleted=True)
    asked = [log.id, erased.id, 999_999, "x", "9" * 30]
    assert [member.get(f"/batches/new/?copy={each}").status_code for each in asked] == [
        409,
        409,
        404,
        422,
        422,
    ]


def test_an_upload_is_its_senders_alone_and_is_gone_once_discarded(member, django_user_model, settings):
    def is_held(client):
        return client.post("/batches/new/preview/", {"upload": "one"}).status_code == 200

    before = set(settings.SWARM_HOME.rglob("*"))
    preview(member, upload="one", file=SimpleUploadedFile("tasks.txt", b"A private question"))
    other = signed_in(django_user_model.objects.create(username="other"))

    assert "A private question" in preview(member, upload="one")
    assert set(settings.SWARM_HOME.rglob("*")) == before
    assert not is_held(other)
    member.post("/batches/new/discard/", {"upload": "one"})
    assert not is_held(member)


@pytest.mark.parametrize(
    ("fields", "field"),
    [
        ({"max_tokens": "9" * 40}, "max_tokens"),
        ({"answer_value": "NaN"}, "answer_value"),
        ({"template": "{a} {b}"}, "line 1"),
        ({"check_type": "regex", "check": "("}, "check"),
        ({"check_type": "json_schema", "check": "[" * 100_000}, "check"),
        ({"check_type": "json", "check": "{"}, "check"),
        ({"params": '{"n": 9}'}, "params"),
        ({"providers": "nobody"}, "providers"),
        ({"judge": "no/model"}, "judge"),
        (
            {"output_name": "", "output_type": "string", "output_values": "a", "output_description": ""},
            "outputs",
        ),
    ],
)
def test_a_bad_field_is_named_and_nothing_can_be_run(member, fields, field):
    page = preview(member, text="Hello", **fields)
    assert re.search(r'id="problem" data-field="([^"]*)"', page)[1] == field
    assert "/batches/new/run/" not in page


def test_a_guessed_price_is_marked(member):
    assert "guessed price" not in preview(member, text="Hello")
    import_registry(
        {
            "providers": {
                "local": {"baseURL": "http://127.0.0.1:9/v1", "models": [{"id": "plain", "name": "Plain"}]}
            }
        }
    )
    assert "guessed price" in preview(member, text="Hello")


def test_the_plan_of_a_long_batch_is_no_longer_than_a_short_ones(member):
    short, long = (preview(member, text="\n".join(f"Task {n}" for n in range(size))) for size in (30, 2_000))
    assert "Run 2,000 tasks" in long
    assert len(long) < 1.2 * len(short)
