"""Pasted provider keys, in one owner-only file. Each is kept with the origin that it may be sent to."""

import json
import os
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path

from django.conf import settings

from router.errors import BadInput

_LONGEST_KEY = 4_096


@dataclass(frozen=True, slots=True)
class StoredKey:
    origin: str
    secret: str = field(repr=False)


def is_sendable(secret: str) -> bool:
    """Anything else would fail as a header, and the HTTP library's error would quote it."""
    return 0 < len(secret) <= _LONGEST_KEY and secret.isascii() and secret.isprintable() and " " not in secret


def clean_secret(pasted: str) -> str:
    secret = pasted.strip().removeprefix("Bearer ")
    if not is_sendable(secret):
        raise BadInput("must be one word of ASCII characters; check what was pasted", field="apiKey")
    return secret


def stored_keys() -> dict[str, StoredKey]:
    path = _path()
    entries = json.loads(path.read_bytes()) if path.exists() else {}
    return {provider: StoredKey(**entry) for provider, entry in entries.items()}


def store_key(provider: str, key: StoredKey | None) -> None:
    """Call it inside an ordered transaction, whose lock keeps two writers apart. None forgets the key."""
    keys = {name: asdict(each) for name, each in (stored_keys() | {provider: key}).items() if each}
    # The temporary file is owner-only from its creation, and the rename is atomic.
    with tempfile.NamedTemporaryFile("w", dir=_path().parent, prefix=".keys-", delete=False) as file:
        json.dump(keys, file)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(_path())


def _path() -> Path:
    return Path(settings.SWARM_HOME) / "provider-keys.json"
