"""`swarm cluster move`"""

import httpx
import pytest

from tests.support.provider import Hang
from tests.support.rig import Rig, eventually, numbered
from tests.support.site import Home, Site, new_database

COMPARED = ["/usage", "/rankings", "/flywheel", "/keys", "/members", "/settings", "/providers", "/calls"]


@pytest.fixture
def homes(postgres, tmp_path):
    """One data folder, without DATABASE_URL and with it."""
    before = Home(tmp_path / "home")
    before.key = before.swarm("keys", "create", "tests", "--admin").stdout.strip()
    with new_database() as database:
        yield before, Home(before.path, database, before.key)


def state_of(rig, batch):
    state = {path: rig.get(path) for path in COMPARED}
    preview = rig.call("POST", "/preview", rig.spec(numbered(9, "New"), policy="learned", seed=1))
    return state | {"batch": rig.batch(batch["id"]), "results": rig.results(batch), "preview": preview}


def test_everything_is_as_it_was_and_work_goes_on(homes, provider):
    before, after = homes
    with Site(before) as site:
        rig = Rig(site, provider)
        key = rig.connect()
        rig.call("PATCH", f"/providers/{key}", {"apiKey": "sk-pasted"})
        provider.script = lambda request: "tab\t back\\slash \\N 你好\n42" if request.model == "big" else "no"
        batch = rig.run(numbered(40, "Nul \0", check={"type": "contains", "value": "42"}), policy="learned")
        provider.script = Hang()
        unfinished = rig.submit(numbered(3, "Unfinished"))
        eventually(lambda: provider.in_flight == 3)
        rig.act(unfinished, "pause")
        cookies = site.signed_in().cookies

        refused = after.swarm("cluster", "move", check=False)
        assert (refused.returncode, "is in use" in refused.stderr) == (5, True)
        site.kill()
        site.start()
        rig.wait(unfinished)
        expected = state_of(rig, batch)

    assert "Moved" in after.swarm("cluster", "move").stdout
    assert not (before.path / "swarm.sqlite3").exists()
    assert list(before.path.glob("backups/before-move-*/swarm.sqlite3"))

    with Site(after) as site:
        rig.site = site
        assert state_of(rig, batch) == expected
        assert httpx.get(f"{site.url}/", cookies=cookies, trust_env=False).status_code == 200
        provider.script = "Done at last"
        rig.act(unfinished, "resume")
        assert rig.wait(unfinished)["counts"]["done"] == 3
        assert rig.run(numbered(1, "Next"))["id"] == unfinished + 1
        assert provider.requests[-1].key == "sk-pasted"
        after.swarm("keys", "create", "another")


def test_a_target_that_is_in_use_is_refused_and_the_source_stays(homes):
    before, after = homes
    after.swarm("stats")
    refused = after.swarm("cluster", "move", check=False)
    assert (refused.returncode, "not empty" in refused.stderr) == (5, True)
    assert len(before.json("keys", "list")["keys"]) == 1
    assert "DATABASE_URL" in before.swarm("cluster", "move", check=False).stderr
