"""Real installations for tests: a data folder (`home`), and a server running on one (`site`)."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
import uuid
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import httpx
import pytest

SWARM = str(Path(sys.executable).with_name("swarm"))
POSTGRES_URL = os.environ.get("DATABASE_URL")


def require_program(*names):
    """The first of these on PATH. Without one a test is skipped, except in CI, which must have them all."""
    found = next(filter(None, map(shutil.which, names)), None)
    if not found:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{names[0]} is not installed")
    return found


class Home:
    """`env` is what its commands and its server see; change it before they start."""

    def __init__(self, path, database=None, key=None):
        self.path, self.database, self.key = path, database, key
        self.env = os.environ | {"SWARM_HOME": str(path), "HF_HUB_OFFLINE": "1", "OPENBLAS_NUM_THREADS": "1"}
        self.env.pop("PYTHONDONTWRITEBYTECODE", None)  # or every command would compile the project anew
        self.env.pop("DATABASE_URL", None)
        if database:
            self.env["DATABASE_URL"] = urlsplit(POSTGRES_URL)._replace(path=f"/{database}").geturl()

    def swarm(self, *arguments, input=None, check=True, env=None, timeout=120):
        """Runs a command to its end. Unless `check` is off, it must succeed."""
        done = subprocess.run(
            [SWARM, *map(str, arguments)],
            input=input or "",
            env=self.env | (env or {}),
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
        )
        assert not check or done.returncode == 0, f"swarm {arguments} gave {done.returncode}:\n{done.stderr}"
        return done

    def json(self, *arguments, **options):
        return json.loads(self.swarm(*arguments, "--json", **options).stdout)

    def spawn(self, *arguments, **options):
        """Starts a command and leaves it running."""
        return subprocess.Popen([SWARM, *map(str, arguments)], env=self.env, **options)


class Site:
    def __init__(self, home, *options):
        self.options = options
        self.home, self.swarm, self.env, self.key = home, home.swarm, home.env, home.key
        self.port, self.process, self._link = 0, None, None
        self._log = home.path.with_name(f"server-{uuid.uuid4().hex[:8]}.log")
        self.api = httpx.Client(headers={"Authorization": f"Bearer {home.key}"}, timeout=60, trust_env=False)

    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    @property
    def log(self):
        """All that the server has printed, over every start."""
        return self._log.read_text() if self._log.exists() else ""

    def start(self):
        """After a stop, starts again on the same port."""
        seen = len(self.log)
        with self._log.open("a") as log:
            self.process = self.home.spawn(
                "serve", "--no-browser", "--port", self.port, *self.options, stdout=log, stderr=log
            )
        deadline = time.monotonic() + 90
        while not (
            ready := re.search(r"running at http://[^:]+:(\d+).*(/login/\w+/)", self.log[seen:], re.S)
        ):
            assert self.process.poll() is None, f"the server ended:\n{self.log[seen:]}"
            assert time.monotonic() < deadline, f"the server did not start:\n{self.log[seen:]}"
            time.sleep(0.02)
        self.port, self._link = int(ready[1]), ready[2]
        self.api.base_url = self.url
        return self

    def stop(self):
        self.process.send_signal(signal.SIGINT)
        return self.process.wait(30)

    def kill(self):
        self.process.kill()
        self.process.wait()

    def sign_in_url(self):
        """A fresh link for the admin."""
        link, self._link = self._link or self.swarm("login").stdout.strip(), None
        return self.url + link

    def signed_in(self, link=None):
        """An httpx client with a session, which sends its CSRF token as the pages do."""
        client = httpx.Client(base_url=self.url, timeout=60, trust_env=False)
        assert client.get(link or self.sign_in_url()).status_code == 302
        client.headers["X-CSRFToken"] = client.cookies["csrftoken"]
        return client

    def __enter__(self):
        try:
            return self.start()
        except BaseException:
            self.kill()
            raise

    def __exit__(self, *error):
        self.kill()
        self.api.close()
        print(self.log)  # pytest shows it when the test has failed


@contextmanager
def new_home(folder, like=None):
    """An empty installation, or a copy of another, with its own database on PostgreSQL."""
    path = folder / "home"
    if like:
        shutil.copytree(like.path, path)
    if not POSTGRES_URL:
        yield Home(path, key=like and like.key)
        return
    with new_database(like and like.database) as database:
        yield Home(path, database, like and like.key)


@contextmanager
def new_database(template=None):
    database = f"swarm_test_{uuid.uuid4().hex}"
    _administer(f"CREATE DATABASE {database}" + (f" TEMPLATE {template}" if template else ""))
    try:
        yield database
    finally:
        _administer(f"DROP DATABASE {database} WITH (FORCE)")


def _administer(statement):
    import psycopg

    with psycopg.connect(POSTGRES_URL, autocommit=True) as connection:
        connection.execute(statement)


@pytest.fixture(scope="session")
def prepared_home(tmp_path_factory):
    """Migrated and seeded once; tests get copies."""
    with new_home(tmp_path_factory.mktemp("prepared")) as home:
        home.key = home.swarm("keys", "create", "tests", "--admin").stdout.strip()
        yield home


@pytest.fixture
def home(prepared_home, tmp_path_factory):
    with new_home(tmp_path_factory.mktemp("site"), like=prepared_home) as copy:
        yield copy


@pytest.fixture
def site(home):
    with Site(home) as running:
        yield running


@pytest.fixture(scope="module")
def module_site(prepared_home, tmp_path_factory):
    """One server for all the tests of a file, where they do not disturb each other."""
    with new_home(tmp_path_factory.mktemp("site"), like=prepared_home) as copy, Site(copy) as running:
        yield running
