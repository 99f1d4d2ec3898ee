"""The list of batches, and the sample's routing."""

import re

from django.db import connection
from django.test.utils import CaptureQueriesContext

from dispatch.models import Batch, Call
from router.registry.importing import import_registry


def page(client, query=""):
    return client.get(f"/batches/?{query}").content.decode()


def names(client, query=""):
    return re.findall(r'<a id="batch-\d+" href="[^"]*">(.*?)</a>', page(client, query))


def test_batches_are_filtered_searched_and_sorted_by_the_address(member):
    Batch.objects.create(name="Reviews", status="done", cost=5, failed=1, total=2, submitted_by="member")
    paused = Batch.objects.create(name="<i>Tickets</i>", status="paused", cost=9, submitted_by="nightly")
    Batch.objects.create(name="Editor", is_gateway=True, cost=1)
    tickets = "&lt;i&gt;Tickets&lt;/i&gt;"

    assert names(member) == names(member, "sort=x&status=x&page=x") == ["Editor", tickets, "Reviews"]
    assert names(member, "sort=-cost") == [tickets, "Reviews", "Editor"]
    assert (
        names(member, "q=REVIEW")
        == names(member, "status=failures")
        == names(member, "source=mine")
        == ["Reviews"]
    )
    assert names(member, "q=night") == names(member, f"q=%23{paused.id}") == [tickets]
    assert names(member, "source=gateway") == ["Editor"]
    assert "No batch matches" in page(member, "status=running")
    assert "No batch matches" in page(member, f"q={'9' * 40}")


def test_the_list_refreshes_only_while_a_batch_runs(member):
    assert "Try a sample batch" in page(member)
    Batch.objects.create(name="Editor", is_gateway=True, status="running")
    assert "every 2s" not in page(member)
    Batch.objects.create(name="Reviews", status="running")
    assert 'hx-get="/batches/?q=rev" hx-trigger="every 2s"' in page(member, "q=rev")


def test_the_number_of_queries_does_not_grow_with_the_list(member):
    counts = []
    for more in (2, 70):
        Batch.objects.bulk_create(Batch(name="One", budget=5) for _ in range(more))
        with CaptureQueriesContext(connection) as captured:
            page(member)
        counts.append(len(captured))
    assert counts[0] == counts[1]


def test_the_sample_asks_only_for_kinds_that_a_model_here_is_tagged_for(member, provider):
    import_registry(provider.registry("local", models=[{"id": "plain", "name": "Plain", "coding": True}]))
    member.post("/batches/sample/")

    tasks = Batch.objects.get().tasks.order_by("position")
    assert [task.model for task in tasks] == ["local/plain"] * 5
    assert [task.kind for task in tasks[:3]] == ["fast", "general", "coding"]


def test_the_sample_is_routed_over_unconnected_providers_without_a_call(member):
    fragment = member.get("/batches/sample/routing/").content.decode()
    models = re.findall(r"<td>([\w-]+)/(\S+)</td>", fragment)

    assert len(models) == 5
    assert len(set(models)) >= 3
    assert "builtin" not in {provider for provider, _ in models}
    assert not Batch.objects.exists()
    assert not Call.objects.exists()
    assert "Only the built-in models" in member.get("/batches/new/").content.decode()
