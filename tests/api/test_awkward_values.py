"""No value in a batch, a rating or an id draws a 500."""

from tests.api.spoiling import crashes
from tests.support.rig import numbered


def test_a_spoilt_batch_or_rating_is_taken_or_refused(rig):
    model = f"{rig.connect()}/big"
    batch = rig.run(numbered(1))
    [result] = rig.results(batch)
    task = {"id": "a", "prompt": "Hi", "kind": "fast", "model": model, "expected": "Hi", "note": "mine"}
    requests = {
        "POST /batches": {"name": "N", "confirm": True, "seed": 1, "judge": model, "tasks": [task]},
        "POST /preview": {
            "providers": rig.providers,
            "answer_value": "1",
            "template": "{a}",
            "rows": [{"a": 1}],
        },
        "POST /feedback": {"task_id": result["task_id"], "correct": True, "quality": 3},
        "POST /feedback?": {"model": model, "kind": "fast", "correct": True},
        f"POST /batches/{batch['id']}/resume": {"budget": "1"},
        f"POST /batches/{batch['id']}/retry": {"only": "errors"},
        f"POST /tasks/{result['task_id']}/rerun": {"model": model},
    }
    assert not crashes(rig, requests)


def test_an_id_out_of_range_is_not_found(rig):
    paths = rig.get("/openapi.json")["paths"]
    replies = {
        (method, path, number): rig.site.api.request(
            method, path.replace(path[path.index("{") : path.index("}") + 1], number), json={}
        ).status_code
        for path in paths
        if "_id}" in path
        for method in paths[path]
        for number in ("0", "-1", "9" * 19, "9" * 5_000)
    }
    needing_a_body = ("/rerun", "/members/{member_id}")
    assert not {
        (method, path, number[:20]): status
        for (method, path, number), status in replies.items()
        if status != 404 and not (status == 422 and path.endswith(needing_a_body))
    }
