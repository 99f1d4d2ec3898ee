"""The matrix's queries: how many there are, and the order of the rating queue."""

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from dispatch.batches.quote import make_quote
from dispatch.batches.submit import submit
from dispatch.intake.reader import parse_batch
from dispatch.matrix.parts import Matrix, View
from dispatch.matrix.selection import Selection, positions
from router.registry.importing import import_registry
from tests.support.rig import numbered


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
