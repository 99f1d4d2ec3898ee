"""A database connection that breaks between a commit and its confirmation."""

import socket
import threading
from contextlib import suppress
from itertools import count
from urllib.parse import urlsplit

import pytest

from tests.support.provider import Answer
from tests.support.rig import Rig, numbered
from tests.support.site import POSTGRES_URL, Site

pytestmark = pytest.mark.skipif(not POSTGRES_URL, reason="needs PostgreSQL")


class Relay:
    """Passes a database's traffic on, but hangs up in place of confirming some ledger writes."""

    def __init__(self, database):
        self.lost = 0
        self._database, self._writes = database, count(1)
        self.listener = socket.create_server(("127.0.0.1", 0))
        threading.Thread(target=self._accept, daemon=True).start()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self.listener.accept()
                server, doomed = socket.create_connection(self._database), threading.Event()
                for pump in (self._requests, self._replies):
                    threading.Thread(target=pump, args=(client, server, doomed), daemon=True).start()

    def _requests(self, client, server, doomed):
        touched_ledger = False
        with suppress(OSError):
            while data := client.recv(1 << 16):
                touched_ledger |= b"INTO dispatch_meter" in data
                if b"COMMIT" in data:
                    if touched_ledger and next(self._writes) in (1, 3, 4, 7):
                        doomed.set()
                    touched_ledger = False
                server.sendall(data)

    def _replies(self, client, server, doomed):
        with client, server, suppress(OSError):
            while (data := server.recv(1 << 16)) and not doomed.is_set():
                client.sendall(data)
            self.lost += doomed.is_set()
            client.shutdown(socket.SHUT_RDWR)


def test_a_write_whose_confirmation_is_lost_counts_once(home, provider):
    address = urlsplit(home.env["DATABASE_URL"])
    relay = Relay((address.hostname, address.port or 5432))
    user = address.netloc.rpartition("@")[0]
    through = address._replace(
        netloc=f"{user}@127.0.0.1:{relay.listener.getsockname()[1]}", query="sslmode=disable"
    )
    home.env["DATABASE_URL"] = through.geturl()
    provider.script = Answer("Fine.", delay=0.02)
    with relay.listener, Site(home) as site:
        rig = Rig(site, provider)
        rig.connect(maxConcurrency=2)
        batch = rig.run(numbered(30))
        assert (batch["counts"]["done"], relay.lost) == (30, 4)
        assert len(rig.assert_books_balance(batch)) == provider.count == 30
