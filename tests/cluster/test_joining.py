"""What a process must have in common with the others, and what it is told when it has not."""

import json
import subprocess
import sys

import pytest

from tests.cluster.machines import Worker
from tests.support.rig import Rig, eventually, numbered
from tests.support.services import free_port
from tests.support.site import Home, new_database


def test_five_machines_may_start_together_on_an_empty_database(postgres, redis, tmp_path):
    with new_database() as database:
        homes = [Home(tmp_path / f"machine-{number}", database) for number in range(5)]
        for home in homes:
            home.env |= {"REDIS_URL": redis.url, "SWARM_SECRET_KEY": "shared"}
        workers = [Worker(home) for home in homes]
        try:
            pids = [str(worker.ready().process.pid) for worker in workers]
            listed = [line.split() for line in homes[0].swarm("cluster", "status").stdout.splitlines()[2:]]
            assert sorted(row[-1] for row in listed) == sorted(pids)
            assert [worker.stop() for worker in workers] == [0] * 5
            assert "None is running" in homes[0].swarm("cluster", "status").stdout
        finally:
            for worker in workers:
                worker.kill()


def test_a_machine_with_other_keys_is_refused_while_the_others_live(cluster, provider):
    [worker] = cluster.workers(1, ACME_API_KEY="sk-acme")
    cluster.machine().swarm(
        "models", "import", "-", input=json.dumps(provider.registry(apiKeyEnv="ACME_API_KEY"))
    )

    stranger = cluster.machine(SWARM_SECRET_KEY="").swarm("stats", check=False)
    assert (stranger.returncode, "SWARM_SECRET_KEY" in stranger.stderr) == (5, True)
    keyless = cluster.machine().swarm("worker", check=False)
    assert (keyless.returncode, "ACME_API_KEY is not set here" in keyless.stderr) == (5, True)

    worker.kill()
    cluster.workers(1, SWARM_SECRET_KEY="another")


def test_a_worker_stands_aside_while_it_lacks_the_key_of_a_provider_added_later(cluster, provider):
    rig = Rig(cluster.server("--no-worker", LATE_API_KEY="sk-late"), provider)
    cluster.workers(1)
    rig.connect(["small"])
    rig.call("POST", "/registry", provider.registry("late", models=["big"], apiKeyEnv="LATE_API_KEY"))
    rig.providers.append("late")
    batch = rig.submit(numbered(1, model="late/big"))
    session = rig.site.signed_in()
    eventually(lambda: "lacks LATE_API_KEY" in session.get("/").text)
    assert (rig.batch(batch)["status"], provider.count) == ("running", 0)

    rig.call("PATCH", "/providers/late", {"apiKey": "sk-pasted"})
    assert rig.wait(batch)["counts"]["done"] == 1
    assert "lacks LATE_API_KEY" not in session.get("/").text


def test_a_pasted_key_reaches_every_machine_and_is_encrypted_on_the_way(cluster, provider):
    rig = Rig(cluster.server("--no-worker"), provider)
    [worker] = cluster.workers(1)
    key = rig.connect(["big"])
    rig.call("PATCH", f"/providers/{key}", {"apiKey": "sk-pasted"})
    assert rig.run(numbered(1))["counts"]["done"] == 1
    assert provider.requests[0].key == "sk-pasted"
    [(token,)] = cluster.sql("SELECT token FROM router_sealedkey")
    assert "sk-pasted" not in token
    assert cluster.machine().swarm("cluster", "forget-keys", check=False).returncode == 5

    worker.stop()
    rig.site.stop()
    locked_out = cluster.machine(SWARM_SECRET_KEY="another")
    assert "swarm cluster forget-keys" in locked_out.swarm("worker", check=False).stderr
    assert key in locked_out.swarm("cluster", "forget-keys").stdout
    locked_out.swarm("models", "list")


@pytest.mark.parametrize(
    ("variable", "address", "advice"),
    [
        ("DATABASE_URL", "mysql://me:hunter2@127.0.0.1/swarm", "must look like postgresql://"),
        ("DATABASE_URL", "postgresql://me:hunter2/@127.0.0.1/swarm", "percent-encoded"),
        ("DATABASE_URL", "postgresql://me:hunter2@127.0.0.1", "must name a database"),
        ("REDIS_URL", ":hunter2@127.0.0.1:6379", "must look like redis://"),
    ],
)
def test_a_bad_address_is_explained_and_not_quoted(tmp_path, variable, address, advice):
    done = Home(tmp_path).swarm("worker", env={variable: address}, check=False)
    assert (done.returncode, done.stderr.startswith(f"Error: {variable}: ")) == (2, True)
    assert advice in done.stderr
    assert "hunter2" not in done.stderr


def test_a_database_that_is_down_is_named(tmp_path):
    address = f"postgresql://me:hunter2@127.0.0.1:{free_port()}/swarm"
    done = Home(tmp_path).swarm("serve", "--no-browser", env={"DATABASE_URL": address}, check=False)
    assert (done.returncode, done.stderr.startswith("Error: cannot use the database")) == (1, True)
    assert "hunter2" not in done.stderr


def without_the_extra(tmp_path, code, **env):
    hidden = (
        "import sys; sys.modules |= dict.fromkeys(['channels_redis', 'procrastinate', 'psycopg', 'redis'])"
    )
    command = [sys.executable, "-c", f"{hidden}; {code}", "stats"]
    return subprocess.run(command, env=Home(tmp_path).env | env, capture_output=True, text=True)


def test_the_extra_is_asked_for_by_name_and_only_when_it_is_needed(tmp_path):
    address = f"postgresql://127.0.0.1:{free_port()}/swarm"
    done = without_the_extra(tmp_path, "from swarm_site.cli import main; main()", DATABASE_URL=address)
    assert (done.returncode, "swarm-router[cluster]" in done.stderr) == (2, True)
    assert without_the_extra(tmp_path, "import swarm_site.asgi, swarm_site.home").returncode == 0
