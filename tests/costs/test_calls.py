import pytest

from dispatch.costs import calls as ledger
from tests.costs.books import call, day, new_batch


def listed(api, query=""):
    return [row["id"] for row in api.get(f"/api/calls?{query}").json()["calls"]]


@pytest.mark.parametrize("by_batch", [False, True])
def test_pages_hold_every_call_once_even_where_times_tie_and_new_calls_arrive(api, by_batch):
    batch = new_batch()
    ids = [call(at=day(1 + place // 4), batch=batch).id for place in range(9)]
    query, seen, before = f"limit=3&batch={batch.id}" if by_batch else "limit=3", [], ""
    for _ in range(3):
        page = api.get(f"/api/calls?{query}{before}").json()
        seen += [row["id"] for row in page["calls"]]
        before = f"&before={page['next']}"
        call(batch=batch)
    assert (seen, page["next"]) == (ids[::-1], None)


def test_calls_can_be_narrowed_to_a_task_or_to_those_with_a_mark(api):
    plain, error, cut, cancelled, open_ = (
        call(status=status) for status in ("ok", "error", "cut", "cancelled", "open")
    )
    guessed = call("other/plain")
    assert listed(api, f"task={plain.task_id}") == [plain.id]
    assert listed(api, "only=failed") == [cut.id, error.id]
    assert listed(api, "only=possibly_billed") == listed(api, "only=estimated") == [cancelled.id, cut.id]
    assert listed(api, "only=guessed") == [guessed.id]
    assert listed(api, "only=open") == [open_.id]


def test_a_row_shows_the_price_applied_and_no_cost_while_it_is_unknown(api):
    call(at=day(1))
    call(status="open")
    in_flight, closed = api.get("/api/calls").json()["calls"]
    assert (in_flight["cost"], in_flight["reserved"]) == (None, "0.0425")
    assert (closed["cost"], closed["basis"], closed["price_level"]) == ("0.003", "computed", "model")
    assert (closed["rates"]["input"], closed["started_at"]) == ("2", "2026-03-01T12:00:00Z")


def test_the_sheet_goes_on_past_the_first_page(api, monkeypatch):
    monkeypatch.setattr(ledger, "MOST_PER_PAGE", 2)
    ids = [call().id for _ in range(5)]
    lines = b"".join(api.get("/api/calls.csv").streaming_content).splitlines()
    assert [int(line.partition(b",")[0]) for line in lines[1:]] == ids[::-1]
