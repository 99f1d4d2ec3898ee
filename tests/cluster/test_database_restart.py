"""Connections to PostgreSQL are bounded, and come back after it has crashed."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

from tests.cluster.machines import Cluster
from tests.matrix.viewers import watching
from tests.support.provider import Answer
from tests.support.rig import Rig, eventually, numbered
from tests.support.services import Postgres
from tests.support.site import Home


def test_a_busy_server_stays_within_its_pool_and_carries_on_after_a_crash(
    postgres, redis, provider, tmp_path
):
    with Postgres() as own, ExitStack() as stack:
        home = Home(tmp_path / "home")
        home.env["DATABASE_URL"] = own.url
        home.key = home.swarm("keys", "create", "tests", "--admin").stdout.strip()
        cluster = stack.enter_context(Cluster(home, redis))
        rig = Rig(cluster.server(), provider)
        rig.connect(["big"], maxConcurrency=4)
        provider.script = lambda request: Answer(request.prompt, delay=0.1)
        batch = {"id": rig.submit(numbered(20))}

        session = rig.site.signed_in()
        viewers = [stack.enter_context(watching(rig.site, session, batch["id"])) for _ in range(100)]
        with ThreadPoolExecutor(60) as crowd:
            list(crowd.map(rig.batch, [batch["id"]] * 60))
        [(connections,)] = cluster.sql(
            "SELECT count(*) FROM pg_stat_activity WHERE application_name = 'swarm'"
        )
        assert connections <= 16 + 3

        later = rig.submit(numbered(40, "Later"))
        eventually(lambda: rig.batch(later)["counts"]["done"])
        own.stop()
        eventually(lambda: "Joining the job queue anew" in rig.site.log)
        own.start()

        assert rig.wait(batch["id"])["counts"]["done"] == 20
        assert rig.wait(later)["counts"]["done"] == 40
        assert rig.run(numbered(1, "Last"))["counts"]["done"] == 1
        assert provider.count == 61
        rig.assert_books_balance(batch)
        viewers[0].until_status("Done")
