"""The examples that a test cannot run as they stand. Each is known by its page and some of its text."""

from typing import NamedTuple


class NotRun(NamedTuple):
    page: str
    text: str
    reason: str
    covered_by: str | None  # path::test, or a script; None where nothing does


class StandIn(NamedTuple):
    """`text` is replaced before the example runs. `{provider}` is the test provider's address."""

    page: str
    text: str
    replacement: str


NOT_RUN = [
    NotRun(
        "docs/cluster.md",
        "export DATABASE_URL",
        "It names other machines, and serves for ever.",
        "tests/cluster/test_joining.py::test_five_machines_may_start_together_on_an_empty_database",
    ),
    NotRun("docs/cluster.md", "docker compose", "It needs a Docker engine.", None),
    NotRun("README.md", "make run", "It installs, and serves for ever or runs these tests.", ".ci/run"),
    NotRun(
        "README.md",
        r".venv\Scripts\pip install",
        "It installs, on Windows.",
        "tests/installation/test_packaging.py::"
        "test_the_wheel_serves_the_dashboard_and_runs_the_sample_outside_the_checkout",
    ),
    NotRun(
        "docs/security.md",
        "proxy_pass",
        "It needs nginx, a certificate and port 443.",
        "tests/access/test_behind_a_proxy.py::test_a_session_works_with_the_headers_that_a_tls_proxy_sends",
    ),
    NotRun(
        "docs/cluster.md",
        "export DATABASE_URL",
        "It names the reader's own machines, and serves for ever.",
        "tests/cluster/test_joining.py::test_five_machines_may_start_together_on_an_empty_database",
    ),
    NotRun("docs/cluster.md", "docker compose up", "It needs Docker, and downloads images.", None),
    NotRun(
        "docs/cluster.md",
        "server cluster move",
        "It needs Docker.",
        "tests/cluster/test_moving.py::test_everything_is_as_it_was_and_work_goes_on",
    ),
]

STAND_INS = [
    StandIn("docs/models.md", "http://localhost:11434/v1", "{provider}"),
]

# Names of this server itself, which are never connected to.
OWN_ADDRESSES = ["SWARM_PUBLIC_URL=https://swarm.example.com"]
