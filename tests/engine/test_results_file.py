"""What `swarm run` does with --out."""

import json
import shlex

import pytest

from tests.support.rig import THREE_CENTS, numbered

pytestmark = pytest.mark.one_database


def test_results_never_replace_the_tasks_and_the_line_to_go_on_with_keeps_them_fresh(rig, tmp_path):
    rig.connect([THREE_CENTS])
    tasks, link, out = tmp_path / "q.jsonl", tmp_path / "link.jsonl", tmp_path / "my results.jsonl"
    tasks.write_text(given := json.dumps(numbered(1, max_tokens=3_000)[0]))
    link.symlink_to(tasks)
    run = ("run", tasks, "--budget", "0.01", "--set", f"providers={rig.providers[0]}", "--out")

    refused = rig.site.swarm(*run, link, check=False)
    assert (refused.returncode, tasks.read_text(), rig.get("/batches")["batches"]) == (2, given, [])

    paused = rig.site.swarm(*run, out, check=False)
    command = shlex.split(paused.stderr.partition("Go on with: swarm ")[2])
    rig.site.swarm(*["1" if word == "USD" else word for word in command])
    assert json.loads(out.read_text())["status"] == "done"
