"""With no provider connected, a batch runs on the real built-in models."""

import json
import os

import pytest

from tests.support.site import POSTGRES_URL


@pytest.mark.skipif(bool(POSTGRES_URL), reason="slow, and no different on PostgreSQL")
@pytest.mark.timeout(900)
def test_a_wrong_answer_from_the_smaller_model_escalates_to_the_larger(home, tmp_path):
    del home.env["HF_HUB_OFFLINE"]
    home.env.pop("SWARM_BUILTIN_MODELS", None)
    task = {"prompt": "What is 17 × 23?", "kind": "fast", "max_tokens": 200, "expected": "391"}
    results = tmp_path / "results.jsonl"
    done = home.swarm("run", "-", "--out", results, input=json.dumps([task]), check=False, timeout=850)
    if "Could not download" in done.stderr and not os.environ.get("CI"):
        pytest.skip("the built-in models cannot be downloaded here")

    result = json.loads(results.read_text(encoding="utf-8"))
    assert (done.returncode, result["check"]["status"], result["cost"]) == (0, "passed", "0"), done.stderr
    assert result["model"].endswith("360M-Instruct")
    rates = {row["model"].rpartition("/")[2]: row["success_rate"] for row in home.json("ranking")["models"]}
    assert rates == {"SmolLM2-135M-Instruct": 0, "SmolLM2-360M-Instruct": 1}
