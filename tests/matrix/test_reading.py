"""The matrix of batches that are planned and never run."""

from datetime import timedelta

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from dispatch.batches.quote import make_quote
from dispatch.batches.submit import submit
from dispatch.builtin.progress import Progress, download_progress, reporting, state_folder
from dispatch.intake.reader import parse_batch
from dispatch.matrix.parts import Matrix, View
from dispatch.matrix.selection import Selection, positions
from dispatch.models import Call
from router.registry.importing import import_registry
from tests.support.rig import eventually, numbered


@pytest.fixture
def planned(db, provider):
    import_registry(provider.registry())
    return lambda size: submit(make_quote(parse_batch({"tasks": numbered(size)}), None), by="test")


def test_a_page_takes_as_many_queries_for_a_big_batch_as_for_a_small_one(planned):
    def queries(batch):
        with CaptureQueriesContext(connection) as captured:
            Matrix(batch.id).read([View(Selection())])
        return len(captured)

    small, big = planned(2), planned(300)
    assert queries(small) == queries(big) <= 12


def test_the_rating_queue_starts_with_the_most_doubt_and_ends_with_what_a_check_judged(planned):
    batch = planned(5)
    for position, (doubt, passed) in enumerate([(0.1, None), (0.9, True), (0.7, None), (0.3, None)]):
        batch.tasks.filter(position=position).update(status="done", doubt=doubt, check_passed=passed)

    assert positions(batch, Selection(useful=True)) == [2, 3, 0, 1]


def parts_of(batch):
    (sheet,) = Matrix(batch.id).read([View(Selection())]).sheets.values()
    return sheet.parts


def test_time_left_follows_the_recent_pace_and_leaves_out_a_pause(planned):
    batch = planned(120)
    assert "not known yet" in parts_of(batch)["summary"]

    seconds_ago = [*range(3_600, 3_500, -5), *range(100, 0, -5)]
    Call.objects.bulk_create(
        Call(
            **dict.fromkeys(("id", "task_id", "attempt_id"), number),
            batch_id=batch.id,
            runner=1,
            reserved=0,
            guessed=False,
            status="ok",
            started_at=timezone.now() - timedelta(seconds=ago),
            duration_ms=5_000,
        )
        for number, ago in enumerate(seconds_ago, 1)
    )
    assert "≈ 10 min" in parts_of(batch)["summary"]


def test_a_download_shows_only_on_a_batch_that_waits_for_it(planned, settings, tmp_path):
    settings.SWARM_HOME = tmp_path
    state_folder().mkdir()
    hosted, waiting = planned(1), planned(2)
    waiting.tasks.update(model="builtin/tiny")

    with reporting(state_folder(), lambda: Progress("tiny", 50_000_000, 200_000_000)):
        eventually(download_progress)
        during = parts_of(waiting)
        assert "Downloading tiny: 50 of 200 MB" in during["downloads"]
        assert "/batches/sample/routing/" in during["routing"]
        assert "Downloading" not in parts_of(hosted)["downloads"]
    assert "hidden" in parts_of(waiting)["routing"]
