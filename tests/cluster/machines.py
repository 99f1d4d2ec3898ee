"""Servers and workers that share a PostgreSQL and a Redis. Each has a data folder of its own."""

import signal
import uuid
from collections import Counter
from contextlib import ExitStack

from tests.support.rig import eventually
from tests.support.site import Home, Site


class Worker:
    def __init__(self, home):
        self._log = home.path.with_name(f"worker-{uuid.uuid4().hex[:8]}.log")
        with self._log.open("w") as log:
            self.process = home.spawn("worker", stdout=log, stderr=log)

    @property
    def log(self):
        return self._log.read_text()

    def ready(self):
        eventually(lambda: "The worker is running" in self.log or self.process.poll() is not None)
        assert self.process.poll() is None, self.log
        return self

    def stop(self):
        self.process.send_signal(signal.SIGTERM)
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def __enter__(self):
        return self

    def __exit__(self, *error):
        self.kill()
        print(self.log)


class Cluster(ExitStack):
    def __init__(self, home, redis):
        super().__init__()
        self.home, self.redis = home, redis
        self.env = {
            "DATABASE_URL": home.env["DATABASE_URL"],
            "REDIS_URL": redis.url,
            "SWARM_SECRET_KEY": "shared-by-every-machine",
        }

    def machine(self, **env):
        home = Home(self.home.path.with_name(f"machine-{uuid.uuid4().hex[:8]}"), key=self.home.key)
        home.env |= self.env | env
        return home

    def server(self, *options, **env):
        return self.enter_context(Site(self.machine(**env), *options))

    def workers(self, count, **env):
        """They start together."""
        started = [self.enter_context(Worker(self.machine(**env))) for _ in range(count)]
        return [worker.ready() for worker in started]

    def sql(self, query, *parameters):
        import psycopg

        with psycopg.connect(self.env["DATABASE_URL"]) as database:
            return database.execute(query, parameters).fetchall()

    def shares(self):
        """How many of each batch's shares are held, counting one for each worker."""
        held = self.sql("SELECT DISTINCT args, worker_id FROM procrastinate_jobs WHERE status = 'doing'")
        return Counter(arguments["batch_id"] for arguments, _ in held)

    def jobs(self):
        return self.sql("SELECT id, attempts, worker_id FROM procrastinate_jobs ORDER BY id")
