import shutil
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
EXAMPLE = HERE.parents[1] / "examples" / "plugin"


@pytest.fixture(scope="session")
def installed_plugins(tmp_path_factory):
    """A folder in which the example is really installed, beside three plugins that are each broken."""
    folder = tmp_path_factory.mktemp("plugins")
    offline = ["--no-index", "--no-deps", "--no-build-isolation", "--disable-pip-version-check"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", *offline, "--target", folder, EXAMPLE], check=True
    )

    shutil.copy(HERE / "faulty.py", folder)
    (folder / "unimportable.py").write_text("import a_module_that_is_absent")
    (folder / "misspelt.py").write_text(
        "from swarm_site.plugin import hookimpl\n@hookimpl\ndef swarm_tool(): ..."
    )
    metadata = folder / "broken-1.dist-info"
    metadata.mkdir()
    (metadata / "METADATA").write_text("Name: broken\nVersion: 1\n")
    entries = "".join(f"{name} = {name}\n" for name in ("faulty", "unimportable", "misspelt"))
    (metadata / "entry_points.txt").write_text(f"[swarm_router]\n{entries}")
    return folder
