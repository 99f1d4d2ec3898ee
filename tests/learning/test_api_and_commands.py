import json

import pytest

from tests.learning.served import add_history


@pytest.fixture(scope="module")
def site(module_site):
    add_history(module_site)
    return module_site


def test_the_server_has_learned_from_the_other_process(site):
    state = site.api.get("/api/flywheel").json()
    assert (state["mode"], state["learner"]["finished"], state["learner"]["rated"]) == ("shadow", 39, 7)
    assert site.home.json("flywheel") == state


def test_the_api_and_the_command_give_the_same_rankings(site):
    table = site.api.get("/api/rankings", params={"kind": "coding"}).json()
    assert [(row["model"], row["trials"], row["boost"]) for row in table["rankings"]] == [
        ("acme/mid", 4, 1.5),
        ("acme/big", 3, -3),
    ]
    assert site.home.json("ranking", "--kind", "coding") == table
    assert "+1.5" in site.swarm("ranking").stdout


def test_decisions_are_paged_explained_and_exported(site):
    first = site.api.get("/api/decisions", params={"limit": 30}).json()
    rest = site.api.get("/api/decisions", params={"before": first["next"]}).json()
    decisions = first["decisions"] + rest["decisions"]
    assert (len(decisions), rest["next"]) == (39, None)
    assert site.api.get(f"/api/decisions/{decisions[0]['id']}").json() == decisions[0]
    exported = site.api.get("/api/decisions.jsonl").text
    assert [json.loads(line) for line in exported.splitlines()] == decisions
    assert site.swarm("flywheel", "export").stdout == exported


@pytest.mark.parametrize(
    ("change", "field"),
    [
        ({"mode": "loud"}, "mode"),
        ({"mode": "active", "force": "acme/none"}, "force"),
        ({"mod": "active"}, "mod"),
        ({"reward": {"luck": 1}}, "reward"),
        ({"mode": "active", "reward": {"retry": -1}}, "reward"),
    ],
)
def test_a_bad_change_is_refused_whole(site, change, field):
    reply = site.api.put("/api/flywheel", json=change)
    assert reply.status_code == 422
    assert field in reply.json()["error"]["field"]
    assert site.api.get("/api/flywheel").json()["mode"] == "shadow"


@pytest.mark.parametrize(
    "path", ["rankings?days=0", "decisions?limit=0", f"decisions?before={10**30}", f"decisions/{10**30}"]
)
def test_numbers_out_of_range_are_refused(site, path):
    assert site.api.get(f"/api/{path}").status_code in (404, 422)


def test_only_an_admin_steers(site):
    member = {"Authorization": f"Bearer {site.swarm('keys', 'create', 'member').stdout.strip()}"}
    assert site.api.get("/api/flywheel", headers=member).status_code == 200
    assert site.api.put("/api/flywheel", json={"mode": "off"}, headers=member).status_code == 403
    assert site.api.post("/api/flywheel/reset", headers=member).status_code == 403


def test_mode_force_and_reset_reach_every_process(site):
    site.api.put("/api/flywheel", json={"force": "acme/mid"})
    state = site.home.json("flywheel", "mode", "active")
    assert (state["mode"], state["force"]) == ("active", "acme/mid")
    assert site.api.put("/api/flywheel", json={"force": None}).json()["force"] is None
    assert site.home.json("flywheel", "reward", "retry=0.1")["reward"]["retry"] == 0.1

    assert site.swarm("flywheel", "reset", check=False).returncode == 2
    assert "Learned from 0 attempts" in site.swarm("flywheel", "reset", "--yes").stdout
    state = site.api.get("/api/flywheel").json()
    assert (state["mode"], state["learner"]["finished"]) == ("active", 0)
