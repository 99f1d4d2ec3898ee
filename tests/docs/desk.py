"""Where one page's examples are tried, in order: a folder, an installation and, once needed, its server."""

import re
import shutil
import subprocess
import sys
from contextlib import ExitStack
from functools import cached_property
from pathlib import Path

from tests.docs.exceptions import OWN_ADDRESSES, STAND_INS
from tests.docs.manual import ROOT
from tests.support.site import Site, require_program

# An example with any of these is not run: it gets a stand-in, or a line in NOT_RUN.
_REACHES_OUT = re.compile(
    r"\w+://\S*|\w*_API_KEY|--key-stdin|\b(?:DATABASE|REDIS)_URL|SWARM_BUILTIN_MODELS|\bbenchmarks\b"
    r"|\bswarm (?:serve|worker|models (?:test|sync))\b"
    r"|^\s*(?:make|git)\b|\b(?:pip|uv|docker|sudo|ssh|apt-get)\b",
    re.MULTILINE,
)
# Variables last from one block to the next, as in a terminal; and an HTTP error is a failure.
_SHELL = """set -aeuo pipefail
curl() { command curl --fail "$@"; }
[ ! -e .variables ] || source .variables
trap 'export -p > .variables' EXIT
"""


class Desk(ExitStack):
    def __init__(self, home, folder, provider):
        super().__init__()
        self.home, self.folder, self.provider = home, folder, provider
        shutil.copytree(ROOT / "fixtures", folder / "fixtures")
        home.env["PATH"] = f"{Path(sys.executable).parent}:{home.env['PATH']}"

    @cached_property
    def site(self):
        return self.enter_context(Site(self.home))

    def shell(self, example):
        for program in ("curl", "jq"):
            if program in example.text:
                require_program(program)
        self.run([require_program("bash"), "-c", _SHELL + self._harmless(example)])

    def python(self, example):
        self.run([sys.executable, "-c", self._harmless(example)])

    def run(self, command, **variables):
        if "SWARM_URL" in command[-1]:
            variables |= {"SWARM_URL": self.site.url, "SWARM_KEY": self.site.key}
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=self.home.env | variables,
            input="",
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            timeout=120,
        )
        assert done.returncode == 0, f"exit code {done.returncode}\n{done.stdout[-2000:]}\n{done.stderr}"
        return done

    def _harmless(self, example):
        text, address = example.text, self.provider.url()
        for stand_in in STAND_INS:
            if stand_in.page == example.page:
                text = text.replace(stand_in.text, stand_in.replacement.replace("{provider}", address))
        rest = text
        for own in (address, *OWN_ADDRESSES):
            rest = rest.replace(own, "")
        found = _REACHES_OUT.search(rest)
        assert not found, f"{found[0].strip()!r} could reach outside the test. See tests/docs/exceptions.py."
        return text
