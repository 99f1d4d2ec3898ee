import csv
import json
from contextlib import suppress

from hypothesis import given, settings
from hypothesis import strategies as st

from dispatch.intake.reader import parse_batch, preview_table, read_batch
from dispatch.intake.rows import FIELDS
from dispatch.intake.spec import BatchOptions, dump_options, dump_task, load_options, load_task
from dispatch.intake.work import resolve
from router.errors import Refusal
from tests.intake.files import delimited

seeded = settings(derandomize=True, database=None, deadline=None, max_examples=150)

WORDS = [
    "why",
    "a,b",
    "c;d",
    '"quoted"',
    "it's",
    "x|y",
    "\n",
    "\t",
    "17 × 23",
    "café",
    "评论",
    "👍",
    "{}",
    "\\",
]
sentences = st.lists(st.sampled_from(WORDS), max_size=6).map(lambda words: " ".join(["Say", *words, "now"]))
keys = st.sampled_from(
    [*FIELDS.values(), "data", "body", "custom_id", "role", "content", "type", "name", "a"]
)
scalars = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(),
    st.floats(),
    st.text(max_size=5),
    st.sampled_from(["user", "fast", "direct", "{a}", "a: int", "\ud800", "\0", "[1]", "1e9", "contains"]),
)
values = st.recursive(
    scalars,
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(keys, inner, max_size=2),
    max_leaves=4,
)


def use(read):
    """A batch is either refused in words that can be shown, or can be stored and run."""
    try:
        batch = read()
    except Refusal as refusal:
        str(refusal).encode()  # raises on half of a surrogate pair
        return
    options = load_options(dump_options(batch))
    assert len({task.id for task in batch.tasks}) == len(batch.tasks)
    for task in batch.tasks:
        assert resolve(load_task(dump_task(task)), options) == resolve(task, batch)


@seeded
@given(
    st.lists(sentences, min_size=1, max_size=8),
    st.permutations(["id", "prompt", "note"]),
    st.sampled_from([str, str.upper, " {} ".format]),
    st.sampled_from(",;\t"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.sampled_from([[], [["My tasks"]], [["Tasks, March", "", ""], []]]),
)
def test_a_table_reads_back_however_it_was_saved(prompts, order, spell, delimiter, quoting, encoding, title):
    tasks = [{"id": f"{n:03}", "prompt": prompt, "note": prompts[0]} for n, prompt in enumerate(prompts)]
    header = [name if name == "note" else spell(name) for name in order]
    text = delimited(
        [*title, header, *([task[name] for name in order] for task in tasks)], delimiter, quoting=quoting
    )
    assert read_batch(text.encode(encoding), "tasks.csv").tasks == parse_batch(tasks).tasks


@seeded
@given(
    st.lists(
        st.sampled_from([*WORDS, "prompt", "id", ",", ";", '"', "\r", "[", "{", ":", "\0", "```"]),
        max_size=20,
    ),
    st.binary(max_size=3),
    st.sampled_from(["", "a.csv", "a.json", "a.jsonl"]),
)
def test_any_bytes_are_read_or_refused(pieces, noise, filename):
    content = "".join(pieces).encode() + noise
    use(lambda: read_batch(content, filename))
    with suppress(Refusal):
        preview_table(content, filename)


@seeded
@given(
    st.dictionaries(st.sampled_from(list(BatchOptions.model_fields)), values, max_size=1),
    st.lists(st.dictionaries(keys, values, max_size=2), min_size=1, max_size=2),
)
def test_any_json_is_read_or_refused(options, tasks):
    document = options | {"tasks": [{"prompt": "p"} | task for task in tasks]}
    use(lambda: parse_batch(document))
    use(lambda: read_batch(json.dumps(document).encode()))
