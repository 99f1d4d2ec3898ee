"""One instruction over a large spreadsheet."""

import csv
import io
import json
from decimal import Decimal

import pytest

REVIEWS = [("The battery died in a day", "negative", "battery"), ("屏幕非常清晰", "positive", "screen")]
OUTPUTS = [
    {"name": "sentiment", "values": ["positive", "negative"]},
    {"name": "topic", "values": ["battery", "screen"]},
]


@pytest.mark.one_database
def test_twenty_thousand_reviews_come_back_with_their_columns_inside_the_budget(rig):
    rig.connect()

    def label(request):
        _, sentiment, topic = next(review for review in REVIEWS if review[0] in request.prompt)
        return json.dumps({"sentiment": sentiment, "topic": topic}, separators=(",", ":"))

    rig.provider.script = label
    sheet = "Model;Review\r\n" + "".join(f"X{row};{REVIEWS[row % 2][0]} ({row})\r\n" for row in range(20_000))
    options = {"template": "Label this review: {Review}", "outputs": json.dumps(OUTPUTS), "budget": "10"}
    submitted = rig.call("POST", "/batches", content=sheet.encode("utf-8-sig"), params=options, status=202)
    batch = rig.wait(submitted["id"], seconds=170)
    assert batch["counts"]["done"] == rig.provider.count == 20_000, batch["reason"]
    assert 0 < Decimal(batch["cost"]) <= 10
    assert not rig.provider.requests[0].tools

    exported = rig.site.api.get(f"/api/batches/{batch['id']}/results", params={"format": "csv"})
    rows = list(csv.DictReader(io.StringIO(exported.content.decode("utf-8-sig"))))
    assert [(row["Model"], row["sentiment"], row["topic"]) for row in rows] == [
        (f"X{row}", *REVIEWS[row % 2][1:]) for row in range(20_000)
    ]


def test_an_allowed_value_in_another_case_passes_and_is_exported_as_allowed(rig):
    rig.connect(["big"])
    rig.provider.script = lambda request: request.prompt
    outputs = [OUTPUTS[0], {"name": "tags", "type": "list", "values": ["Price", "US", "us"]}]
    loose, unclear = (json.dumps({"sentiment": " Positive", "tags": ["price", tag]}) for tag in ("us", "Us"))
    own_check = {"type": "json_schema", "value": {"properties": {"sentiment": {"enum": ["positive"]}}}}
    tasks = [{"prompt": loose}, {"prompt": unclear}, {"prompt": loose, "check": own_check}]
    results = rig.results(rig.run(tasks, outputs=outputs))
    assert [result["status"] for result in results] == ["done", "failed", "failed"]
    assert results[0]["outputs"] == {"sentiment": "positive", "tags": ["Price", "us"]}
