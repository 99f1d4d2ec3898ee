import json

import pytest

from tests.registry.documents import PRICE, document, model

pytestmark = pytest.mark.one_database


def test_a_plugins_models_come_and_go_with_it_and_a_bad_one_is_skipped(home, tmp_path):
    offered = [document(model(strength=99), key="broken"), document(model(price=PRICE))]
    (tmp_path / "more_models.py").write_text(
        "from router.plugins import hookimpl\n"
        f"@hookimpl\ndef swarm_models():\n    return {json.dumps(offered)}\n"
    )
    (metadata := tmp_path / "more_models-1.dist-info").mkdir()
    (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: more-models\nVersion: 1\n")
    (metadata / "entry_points.txt").write_text("[swarm_router]\nmore = more_models\n")

    done = home.swarm("models", "disable", "acme/big", "--json", env={"PYTHONPATH": str(tmp_path)})
    big = json.loads(done.stdout)
    assert (big["origin"], big["price"]["input"], big["state"]) == ("plugin", "2", "disabled")
    assert "broken.models[0].strength" in done.stderr
    assert home.json("models", "list", "acme")["models"] == []
