"""The built-in tools, registered as a plugin's are. Every word here is billed on every call."""

from dispatch.tools.files import read_file, search_files
from dispatch.tools.python import python
from dispatch.tools.tool import Tool
from router.plugins import hookimpl


@hookimpl
def swarm_tools() -> list[Tool]:
    return [
        Tool(
            "python", "Run Python (no packages, I/O or saved state). Gives prints and the last value.", python
        ),
        Tool("read_file", "Read an attached file; in python it is files[name].", read_file),
        Tool("search_files", "Find lines in the attached files by text or regex.", search_files),
    ]
