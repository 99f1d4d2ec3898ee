"""A real PostgreSQL and a real Redis, each in a scratch folder and on a free port of the loopback address."""

import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path

import pytest

from tests.support.rig import eventually
from tests.support.site import POSTGRES_URL, require_program

# Nothing here has to outlive a power cut. The suite's servers have a pool each.
_POSTGRES_SETTINGS = """
listen_addresses = '127.0.0.1'
unix_socket_directories = ''
max_connections = 200
fsync = off
full_page_writes = off
"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


class Postgres:
    def __init__(self):
        # Debian keeps the server's programs off PATH.
        debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin/pg_ctl")), reverse=True)
        self._pg_ctl = require_program(*debian, "pg_ctl")
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        self._port = free_port()
        self.url = f"postgresql://postgres@127.0.0.1:{self._port}/postgres"

    def __enter__(self):
        self._folder = Path(tempfile.mkdtemp(prefix="swarm-postgres-"))
        if self._user:
            shutil.chown(self._folder, self._user)
        # It sorts text as a production database would, and not as SQLite does.
        locale = "--encoding=UTF8 --locale=C --locale-provider=icu --icu-locale=en-US"
        self._control("initdb", "-o", f"--username=postgres --auth=trust --no-sync {locale}")
        with (self._folder / "data/postgresql.conf").open("a") as settings:
            settings.write(f"{_POSTGRES_SETTINGS}port = {self._port}\n")
        self.start()
        return self

    def __exit__(self, *error):
        if (self._folder / "data/postmaster.pid").exists():
            self.stop()
        shutil.rmtree(self._folder)

    def start(self):
        self._control("start", "--log=log")

    def stop(self):
        self._control("stop", "--mode=immediate")

    def _control(self, *arguments):
        command = [self._pg_ctl, "--pgdata=data", "--silent", *arguments]
        subprocess.run(command, cwd=self._folder, user=self._user, stdin=subprocess.DEVNULL, check=True)


class Redis:
    """It saves nothing, so it always starts empty."""

    def __init__(self, folder):
        self._program, self._folder, self._port = require_program("redis-server"), folder, free_port()
        self.url = f"redis://127.0.0.1:{self._port}"

    def start(self):
        command = [self._program, "--bind", "127.0.0.1", "--port", str(self._port), "--save", ""]
        self.process = subprocess.Popen(command, cwd=self._folder, stdout=subprocess.DEVNULL)
        eventually(self._listening, 30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def _listening(self):
        assert self.process.poll() is None, "Redis ended"
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", self._port)) == 0


@pytest.fixture
def redis(tmp_path):
    server = Redis(tmp_path)
    server.start()
    yield server
    server.kill()


@pytest.fixture(scope="session")
def postgres():
    """The address of the PostgreSQL that the suite is running on."""
    return POSTGRES_URL or pytest.skip("runs on PostgreSQL: python -m tests.on_postgres")
