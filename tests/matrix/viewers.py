"""A matrix as a browser would load and follow it, without the browser."""

import json
import re
from contextlib import contextmanager

from websockets.sync.client import connect


def shown_tasks(html):
    return [int(found) for found in re.findall(r'<tr id="task-(\d+)"', html)]


def shown_labels(html):
    return re.findall(r'<span class="about"><span class="truncate">([^<]*)', html)


def looking_in(html):
    """What the page would say first on its socket."""
    return json.loads(re.search(r'<script id="looking"[^>]*>(.*?)</script>', html)[1])


class Viewer:
    def __init__(self, socket):
        self.socket = socket
        self.parts, self.pieces, self.order, self.trouble = {}, [], None, None

    def until(self, condition):
        """`parts` holds only what the socket has sent."""
        while not condition():
            message = json.loads(self.socket.recv(timeout=60))
            self.parts |= message.get("parts", {})
            self.pieces += message.get("pieces", [])
            self.order = message.get("order", self.order)
            self.trouble = message.get("trouble", self.trouble)
        return self

    def until_status(self, status):
        return self.until(lambda: f"{status}</span>" in self.parts.get("heading", ""))

    @property
    def rows_sent(self):
        return {int(name.removeprefix("task-")) for name in self.parts if name.startswith("task-")}


@contextmanager
def watching(site, client, batch_id, looking=None):
    with connect(
        f"ws://127.0.0.1:{site.port}/batches/{batch_id}/live/",
        origin=site.url,
        additional_headers={"Cookie": f"sessionid={client.cookies['sessionid']}"},
        proxy=None,
        open_timeout=60,
        max_queue=None,
    ) as socket:
        socket.send(json.dumps(looking or {}))
        yield Viewer(socket)
