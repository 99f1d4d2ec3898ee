import csv
import io
import json
import time

import openpyxl

from tests.intake.files import delimited

SHEET = [
    ["三月评论"],
    ["ID", "Model", "review"],
    ["007", "K2", "质量很差，用了两天就退货了。"],
    ["008", "K3", "=Boils fast; love it"],
    ["009", "K3", "=Boils fast; love it"],
]
OPTIONS = {"template": "Classify: {review}", "outputs": "sentiment: positive|negative"}


def test_a_sheet_as_excel_saves_it_comes_back_with_its_outputs(site, provider):
    provider.script = lambda request: json.dumps(
        {"sentiment": "negative" if "差" in request.prompt else "positive"}
    )
    site.swarm("models", "import", "-", input=json.dumps(provider.registry()))
    upload = {"file": ("reviews.csv", delimited(SHEET, ";").encode("gbk"))}

    refused = site.api.post("/api/batches", files=upload)
    assert (refused.status_code, refused.json()["error"]["columns"]) == (422, SHEET[1]), refused.text

    path = f"/api/batches/{site.api.post('/api/batches', files=upload, data=OPTIONS).json()['id']}"
    deadline = time.monotonic() + 30
    while site.api.get(path).json()["status"] != "done":
        assert time.monotonic() < deadline, site.log
        time.sleep(0.05)

    text = site.api.get(f"{path}/results", params={"format": "csv"}).content.decode("utf-8-sig")
    assert [row[:4] for row in csv.reader(io.StringIO(text))] == [
        ["ID", "Model", "review", "sentiment"],
        [*SHEET[2], "negative"],
        ["008", "K3", "'=Boils fast; love it", "positive"],
        ["009", "K3", "'=Boils fast; love it", "positive"],
    ]
    book = openpyxl.load_workbook(io.BytesIO(site.api.get(f"{path}/results?format=xlsx").content))
    assert [cell.value for cell in book.active[4][:4]] == [*SHEET[4], "positive"]
    assert len(provider.requests) == 2
