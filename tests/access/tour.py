"""Everything that an installation shows, gathered by where it is shown."""

import html
import io
import json
import re
import subprocess
import sys
import zipfile
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from tests.access.routes import ADMIN, MEMBER

_LINK = re.compile(r'(?:href|hx-get)="(/(?!static|login|logout)[^"#]*)')


def responses(site, session, first, values):
    """Visits `first`, every GET route with `values` in it, and one link of each shape from those."""
    routes = sorted(route.split()[1] for route in MEMBER | ADMIN if route.startswith("GET "))
    waiting, shapes, found = [*first, *(route.format_map(values) for route in routes)], set(), {}
    for address in waiting:
        client = site.api if address.startswith(("/api/", "/v1/")) else session
        found[address] = response = client.get(address)
        assert response.status_code < 500, address
        for link in map(html.unescape, _LINK.findall(response.text) if is_page(response) else ()):
            parts = urlsplit(link)
            shape = re.sub(r"\d+", "", parts.path), *sorted(dict(parse_qsl(parts.query)))[:1]
            if shape not in shapes and link not in found:
                shapes.add(shape)
                waiting.append(link)
    return found


def is_page(response):
    return response.headers.get("content-type", "").startswith("text/html")


def unpacked(content):
    if not content.startswith(b"PK"):
        return content
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        return b"".join(map(archive.read, archive.namelist()))


def printed(home, commands):
    """What each command wrote, on either stream."""
    done = subprocess.run(
        [sys.executable, "-m", "tests.access.commands"],
        input=json.dumps(commands, default=str).encode(),
        env=home.env,
        cwd=Path(__file__).parents[2],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        timeout=300,
    )
    output = done.stdout.decode()
    assert done.returncode == 0, output
    return dict(part.split("\n", 1) for part in re.split(r"\n\$ (?=\[)", output)[1:])
