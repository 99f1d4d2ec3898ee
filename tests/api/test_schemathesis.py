"""Schemathesis against real servers: no 500, and no reply that departs from the OpenAPI document.

Nothing that it makes up is ever contacted or started. Providers, registries and tool servers are made up on
a server that is sent no batch; batches are made up on a server whose only models are the test provider's;
and the three routes that reach out on request are left to their own tests.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support.provider import Fail
from tests.support.rig import Rig, numbered
from tests.support.site import Site

SCHEMATHESIS = Path(sys.executable).with_name("schemathesis")
CHECKS = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
# FUZZ_SEED=7 FUZZ_EXAMPLES=200 makes a deeper search, with Schemathesis's boundary values too.
SEED, EXAMPLES = os.environ.get("FUZZ_SEED", "1"), os.environ.get("FUZZ_EXAMPLES")

WORK = {"preview", "batches", "tasks", "feedback"}
CONFIGURATION = {
    *("models", "model-edits", "providers", "registry", "prices", "repricings", "flywheel"),
    *("settings", "keys", "members", "notices", "tool-servers"),
}
REPORTS = {"usage", "calls", "metrics", "rankings", "decisions"}
REACH_OUT = {
    "POST /api/providers/{key}/test",
    "POST /api/providers/{key}/sync",
    "POST /api/tool-servers/{name}/test",
}

pytestmark = pytest.mark.timeout(3_600 if EXAMPLES else 300)


@pytest.fixture
def rig(home, provider):
    """A server with one finished batch, so that the reports have rows."""
    home.env["SWARM_BUILTIN_MODELS"] = "none"
    provider.script = lambda request: Fail(400) if request.prompt == "Task 1" else "Fine"
    with Site(home) as site:
        rig = Rig(site, provider)
        rig.connect()
        assert [
            each["key"] for each in rig.get("/providers")["providers"] if each["available"]
        ] == rig.providers
        rig.run(numbered(4, expected="Fine"))
        yield rig


def operations(rig, areas):
    documented = {
        f"{method.upper()} {path}": path.split("/")[2].partition(".")[0]
        for path, methods in rig.get("/openapi.json")["paths"].items()
        for method in methods
    }
    assert documented.keys() >= REACH_OUT
    assert set(documented.values()) == WORK | CONFIGURATION | REPORTS, "say which server may take a new area"
    return [name for name, area in documented.items() if area in areas and name not in REACH_OUT]


def likely(rig):
    """Settings that make most requests name things that exist, and so get past the first 404."""
    [batch] = rig.get("/batches")["batches"]
    tasks = [row["task_id"] for row in rig.results(batch)]
    models = [model["name"] for model in rig.get("/models", available=True)["models"]]
    known = {
        "path.batch_id": [batch["id"]],
        "path.task_id": tasks,
        "body.taskId": tasks,
        "path.decision_id": [row["id"] for row in rig.get("/decisions")["decisions"]],
        "path.name": models,
        "body.model": models,
        "path.key": rig.providers,
    }
    lines = []
    for number, (place, values) in enumerate(known.items()):
        lines.append(f"dictionaries.d{number}.values = {json.dumps(values)}")
        lines.append(f'parameters."{place}" = {{ dictionary = "d{number}", probability = 0.7 }}')
    return "\n".join(lines)


def fuzz(rig, folder, areas, settings=""):
    names = operations(rig, areas)
    (folder / "schemathesis.toml").write_text(likely(rig) + settings)
    options = {
        "--header": f"Authorization: Bearer {rig.site.key}",
        "--checks": CHECKS,
        "--phases": "examples,coverage,fuzzing" if EXAMPLES else "examples,fuzzing",
        "--max-examples": EXAMPLES or "10",
        "--seed": SEED,
        "--generation-database": "none",
        "--generation-with-security-parameters": "false",
        "--suppress-health-check": "all",
        "--warnings": "off",
        "--max-redirects": "0",
        "--request-timeout": "60",
    }
    arguments = [f"{name}={value}" for name, value in options.items()]
    arguments += [f"--include-name={name}" for name in names]
    done = subprocess.run(
        [SCHEMATHESIS, "run", f"{rig.site.url}/api/openapi.json", "--no-shrink", *arguments],
        cwd=folder,
        env=rig.site.env | {"NO_PROXY": "*"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert "Traceback" not in rig.site.log
    assert f"Tested: {len(names)}\n" in done.stdout
    print(done.stdout)


def test_made_up_batches_and_ratings_break_nothing(rig, tmp_path):
    fuzz(rig, tmp_path, WORK)


def test_made_up_settings_models_and_filters_break_nothing(rig, tmp_path):
    spare = rig.call("POST", "/keys", {"name": "spare"}, status=201)
    # Or it would revoke its own key, and get nothing but 401 from then on.
    settings = f"""
        [[operations]]
        include-name = "DELETE /api/keys/{{key_id}}"
        parameters = {{ key_id = {spare["id"]} }}
    """
    calls = rig.provider.count
    fuzz(rig, tmp_path, CONFIGURATION | REPORTS, settings)
    assert len(rig.get("/batches")["batches"]) == 1
    assert rig.provider.count == calls
