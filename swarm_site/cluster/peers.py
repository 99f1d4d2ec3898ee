"""The servers and workers that share a PostgreSQL, and the refusal of one that holds other keys.

With another secret key it would sign people out and could not read pasted keys. Without a provider's key it
would give that provider's tasks to other models.
"""

import os
import socket
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta

from django.conf import settings
from django.db import DatabaseError, InterfaceError, connection
from django.db.models import QuerySet
from django.db.models.functions import Now

from router.errors import Conflict
from router.notices import clear_notice, raise_notice
from router.registry.catalog import current_catalog, key_mark
from router.storage.clock import ordered
from swarm_site.cluster.pool import drop_dead_connections
from swarm_site.models import Peer

_NOTICE = "worker-keys"
_BEAT_SECONDS = 1.0
_SILENCE = timedelta(seconds=6)  # by the database's clock


def live_peers() -> QuerySet[Peer]:
    return Peer.objects.filter(seen_at__gt=Now() - _SILENCE).order_by("id")


def require_same_secret() -> None:
    _outlast(_other_secret)


def has_every_key() -> bool:
    """Processes that agreed at their start may differ once a provider has been added."""
    peers = list(live_peers())
    elsewhere = {mark for peer in peers for mark in peer.variables}
    lacking = [name for name in _key_variables() if key_mark(name) in elsewhere and not _is_set(name)]
    if not lacking:
        if not any(map(_other_keys, peers)):
            clear_notice(_NOTICE)
        return True
    text = (
        f"The worker on {socket.gethostname()} takes no batches, because it lacks {', '.join(lacking)}, "
        "which another process has. Restart it with the same keys, or paste them on the Models page."
    )
    raise_notice(_NOTICE, text, "/models/")
    return False


@contextmanager
def present(role: str) -> Iterator[None]:
    """Lists this process for as long as the block runs. SQLite's processes share a data folder instead."""
    if connection.vendor != "postgresql":
        yield
        return
    me = _join(role)
    leaving = threading.Event()
    beating = threading.Thread(target=_beat, args=[me, leaving], name="swarm-presence", daemon=True)
    beating.start()
    try:
        yield
    finally:
        leaving.set()
        beating.join(_BEAT_SECONDS)


def _join(role: str) -> Peer:
    me = Peer(
        role=role,
        host=socket.gethostname()[:255],
        pid=os.getpid(),
        secret_mark=key_mark(settings.SECRET_KEY),
        variables=[key_mark(name) for name in os.environ if _is_set(name)],
        seen_at=Now(),
    )
    while True:
        _outlast(_other_keys)
        with ordered():  # so that of two that start together, the second sees the first
            if not any(map(_other_keys, live_peers())):
                Peer.objects.filter(seen_at__lt=Now() - timedelta(days=1)).delete()
                me.save()
                return me


def _outlast(objection_to: Callable[[Peer], str]) -> None:
    """Refuses on account of a peer only once it shows life, since it may have been killed a moment ago."""
    first_seen: dict[int, datetime] = {}
    while objections := [(peer, text) for peer in live_peers() if (text := objection_to(peer))]:
        for peer, text in objections:
            if first_seen.setdefault(peer.id, peer.seen_at) != peer.seen_at:
                raise Conflict(text)
        time.sleep(_BEAT_SECONDS / 4)


def _other_secret(peer: Peer) -> str:
    if peer.secret_mark == key_mark(settings.SECRET_KEY):
        return ""
    return (
        f"The {peer.role} on {peer.host} uses this database with another secret key. Set SWARM_SECRET_KEY "
        "here to its value there, or else to the contents of secret_key in its data folder."
    )


def _other_keys(peer: Peer) -> str:
    """Values are not compared, so that a provider's key can be replaced one machine at a time."""
    if objection := _other_secret(peer):
        return objection
    for name in _key_variables():
        if _is_set(name) != (key_mark(name) in peer.variables):
            return (
                f"{name} is {'set here but not' if _is_set(name) else 'not set here, but is'} for the "
                f"{peer.role} on {peer.host}. All servers and workers need the same provider keys. Set it "
                "for all or none, or paste the key on the Models page, which shares it with all."
            )
    return ""


def _key_variables() -> list[str]:
    needed = [each.fields for each in current_catalog().providers.values() if each.key_source != "stored"]
    return [fields.api_key_env for fields in needed if fields.api_key_env and fields.enabled]


def _is_set(variable: str) -> bool:
    return bool(os.environ.get(variable, "").strip())


def _beat(me: Peer, leaving: threading.Event) -> None:
    while True:
        left = leaving.wait(_BEAT_SECONDS)
        try:
            drop_dead_connections()
            if left:
                me.delete()
            else:
                me.save()
        except (DatabaseError, InterfaceError):
            connection.close()  # the runner reports the outage
        if left:
            connection.close()
            return
