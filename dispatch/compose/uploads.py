"""Files that a page has sent, kept so that changing an option does not send them again.

This is only a cache: the page still has the file, and sends it again when asked. Each is held in a file
with no name, so nothing is left behind however the process ends.
"""

import tempfile
import threading
from dataclasses import dataclass, field
from typing import IO, NamedTuple

from django.conf import settings

from dispatch.intake.reader import TablePreview

_IDLE_SECONDS = 15 * 60
_MOST_KEPT = 8


class UploadKey(NamedTuple):
    user: int
    token: str  # chosen by the page, anew for each file


@dataclass(frozen=True, slots=True)
class Upload:
    filename: str
    content: bytes
    tables: dict[str, TablePreview | None] = field(default_factory=dict)  # by sheet, once worked out


@dataclass(slots=True)
class _Kept:
    filename: str
    file: IO[bytes]
    tables: dict[str, TablePreview | None]
    expiry: threading.Timer


_lock = threading.RLock()
_kept: dict[UploadKey, _Kept] = {}  # the least recently used first


def keep(key: UploadKey, upload: Upload) -> None:
    file = tempfile.TemporaryFile(dir=settings.SWARM_HOME)  # noqa: SIM115 - closed by `discard`
    file.write(upload.content)
    with _lock:
        discard(key)
        _kept[key] = _Kept(upload.filename, file, upload.tables, _expire_later(key))
        if len(_kept) > _MOST_KEPT:
            discard(next(iter(_kept)))


def fetch(key: UploadKey) -> Upload | None:
    with _lock:
        if key not in _kept:
            return None
        kept = _kept[key] = _kept.pop(key)
        kept.expiry.cancel()
        kept.expiry = _expire_later(key)
        kept.file.seek(0)
        return Upload(kept.filename, kept.file.read(), kept.tables)


def discard(key: UploadKey) -> None:
    with _lock:
        if kept := _kept.pop(key, None):
            kept.expiry.cancel()
            kept.file.close()


def _expire_later(key: UploadKey) -> threading.Timer:
    timer = threading.Timer(_IDLE_SECONDS, discard, [key])
    timer.daemon = True
    timer.start()
    return timer
