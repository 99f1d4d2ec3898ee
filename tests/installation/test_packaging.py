import hashlib
import json
import os
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from tests.support.site import Site

ROOT = Path(__file__).parents[2]
PIP_INSTALL = [sys.executable, "-m", "pip", "install", "--quiet", "--no-index", "--no-deps", "--no-compile"]


@pytest.fixture(scope="module")
def wheel(tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir", folder, ROOT]
    subprocess.run(build, check=True, capture_output=True)
    return next(folder.glob("*.whl"))


def test_the_wheel_serves_the_dashboard_and_runs_the_sample_outside_the_checkout(
    wheel, home, provider, tmp_path
):
    subprocess.run([*PIP_INSTALL, "--target", tmp_path, wheel], check=True, capture_output=True)
    home.env["PYTHONPATH"] = str(tmp_path)  # ahead of the checkout; the libraries are shared with it
    with (tmp_path / "swarm_site/static/css/tokens.css").open("a") as sheet:
        sheet.write("/* the wheel's copy */")

    with Site(home) as site:
        session = site.signed_in()
        page = session.get("/")
        assert page.status_code == 200
        assets = {path: session.get(path) for path in re.findall(r'"(/static/[^"#]+)', page.text)}
    assert {reply.status_code for reply in assets.values()} == {200}
    assert assets["/static/css/tokens.css"].text.endswith("/* the wheel's copy */")
    assert assets["/static/css/tokens.css"].headers["Content-Type"].startswith("text/css")

    home.swarm("models", "import", "-", input=json.dumps(provider.registry()))
    results = tmp_path / "results.jsonl"
    home.swarm("run", tmp_path / "swarm_site/fixtures/sample-batch.json", "--out", results, check=False)
    answers = [json.loads(line)["answer"] for line in results.read_text().splitlines()]
    assert [answer[:10] for answer in answers] == ["Answer to:"] * 5


def test_an_install_from_a_lock_fails_when_one_hash_is_altered(wheel, tmp_path):
    (flags,) = re.findall(r"\$\(PIP\) (.*) \$<", (ROOT / "Makefile").read_text())
    right = hashlib.sha256(wheel.read_bytes()).hexdigest()

    def install(digest):
        lock = tmp_path / "lock.txt"
        lock.write_text(f"swarm-router=={wheel.name.split('-')[1]} --hash=sha256:{digest}\n")
        source = ["--dry-run", "--ignore-installed", "--find-links", wheel.parent]
        env = os.environ | {"PIP_FIND_LINKS": ""}
        return subprocess.run(
            [*PIP_INSTALL, *source, *flags.split(), lock], capture_output=True, text=True, env=env
        )

    assert install(right).returncode == 0
    altered = install(right[::-1])
    assert altered.returncode != 0
    assert "DO NOT MATCH THE HASHES" in altered.stderr


@pytest.mark.parametrize("name", ["runtime", "cluster", "dev"])
def test_a_lock_pins_and_hashes_all_that_the_project_asks_for(name):
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    wanted = project["project"]["dependencies"] + project["dependency-groups"]["build"]
    if name != "runtime":
        wanted += project["project"]["optional-dependencies"]["cluster"]
    if name == "dev":
        wanted += project["dependency-groups"]["dev"]

    text = (ROOT / "requirements" / f"{name}.txt").read_text()
    assert "/" not in re.sub(r"-c requirements/\w+.txt", "", text), "no address and no path"
    lines = [line for line in text.replace("\\\n", "").splitlines() if not line.lstrip().startswith("#")]
    pins = [re.fullmatch(r"([\w.-]+)==(\S+) .*--hash=sha256:\w{64}", line).groups() for line in lines]
    for requirement in map(Requirement, wanted):
        versions = [version for package, version in pins if package == canonicalize_name(requirement.name)]
        assert versions, f"{requirement} is not locked: run `make lock`"
        assert all(version in requirement.specifier for version in versions), requirement
