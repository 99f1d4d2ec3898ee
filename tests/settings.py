"""The product's settings over a scratch data folder, with no provider key in reach."""

import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.endswith("_API_KEY")]:
    del os.environ[name]
for name in ("REDIS_URL", "SWARM_SECRET_KEY"):
    os.environ.pop(name, None)
os.environ["SWARM_HOME"] = tempfile.mkdtemp(prefix="swarm-test-")
atexit.register(shutil.rmtree, os.environ["SWARM_HOME"], ignore_errors=True)

from swarm_site.settings import *  # noqa: E402, F403
from swarm_site.settings import DATABASES, SWARM_HOME  # noqa: E402

if "sqlite" in DATABASES["default"]["ENGINE"]:
    # A file, not memory: the writer and the runner use connections of their own.
    DATABASES["default"]["TEST"] = {"NAME": str(SWARM_HOME / "test.sqlite3")}
