import gzip
import json
from xml.etree import ElementTree

import pytest

from router.errors import BadInput
from router.replay.recording import read_recording
from router.replay.report import Method, replay
from tests.policy.world import poems, sums

MODELS = [
    {"id": "poet <b>", "input_usd_per_mtok": 0, "output_usd_per_mtok": 10},
    {"id": "clerk", "input_usd_per_mtok": 0, "output_usd_per_mtok": 1},
]


def task(text, source):
    """The poet is right on the poems, which are three in five, and the clerk on the sums."""
    scores = {"poet <b>": source == "poems", "clerk": source == "sums"}
    outcomes = {
        model: {"score": int(score), "input_tokens": 9, "output_tokens": 100}
        for model, score in scores.items()
    }
    return {"prompt": text, "source": source, "outcomes": outcomes}


def record(folder, fifth=4, models=MODELS, lines=None):
    tasks = [task(each.text, "poems") for each in poems(3 * fifth)] + [
        task(each.text, "sums") for each in sums(2 * fifth)
    ]
    (folder / "models.json").write_text(json.dumps(models))
    (folder / "tasks.jsonl.gz").write_bytes(
        gzip.compress("\n".join(lines or map(json.dumps, tasks)).encode())
    )
    return folder


def test_the_loss_is_as_defined_and_the_router_beats_any_single_model(tmp_path):
    recording = read_recording(record(tmp_path, fifth=80))
    report = replay(recording, Method(routers=["router"], rated_shares=[1], shuffles=1))
    poet = next(result for result in report.models if result.name == "poet <b>")
    # On the sums it loses a whole answer, and nine tenths of w in cost.
    assert poet.losses == pytest.approx([40 * (1 + 0.9 * weight) for weight in report.cost_weights])
    assert report.hindsight[0].loss == 0
    assert report.routers[0].loss < report.hindsight[1].loss / 2


def test_the_command_reports_every_router_and_draws_the_plot(home, tmp_path):
    picture = tmp_path / "plot.svg"
    printed = home.swarm("replay", str(record(tmp_path)), "--shuffles", "1", "--plot", str(picture)).stdout
    for name in ("router", "predictor", "knn", "linucb", "ucb", "rule", "rules", "clerk"):
        assert f"\n{name} " in printed
    assert "poet <b>" in "".join(ElementTree.parse(picture).getroot().itertext())


@pytest.mark.parametrize(
    ("damage", "complaint"),
    [
        ({"models": []}, "models.json: lists no models"),
        ({"models": MODELS * 2}, "lists a model twice"),
        ({"models": [{"id": "x"}]}, "input_usd_per_mtok"),
        ({"lines": [""]}, "has no tasks"),
        ({"lines": [json.dumps(task("a", "sums")), "{"]}, "line 2: cannot read it"),
        ({"lines": ['{"prompt": "a", "outcomes": {}}']}, "line 1: has no outcome for poet <b>, clerk"),
        ({"lines": [json.dumps(task("a", "sums")).replace('"score": 1', '"score": 7')]}, "score"),
    ],
)
def test_a_faulty_recording_is_refused_with_the_place_and_the_cause(tmp_path, damage, complaint):
    with pytest.raises(BadInput, match=complaint):
        read_recording(record(tmp_path, **damage))


def test_missing_and_cut_files_are_refused(tmp_path):
    with pytest.raises(BadInput, match="is not a folder"):
        read_recording(tmp_path / "absent")
    with pytest.raises(BadInput, match=r"models\.json: cannot read it"):
        read_recording(tmp_path)
    packed = record(tmp_path) / "tasks.jsonl.gz"
    packed.write_bytes(packed.read_bytes()[:-20])
    with pytest.raises(BadInput, match=r"tasks\.jsonl\.gz: cannot read it"):
        read_recording(tmp_path)
