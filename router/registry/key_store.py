"""Pasted provider keys. Each is kept with the origin that it may be sent to.

With SQLite they are in one owner-only file. Machines that share PostgreSQL share no folder, so there they are
in the database, encrypted under the secret key, which is not.
"""

import base64
import json
import os
import tempfile
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from django.conf import settings
from django.db import connection
from django.utils.crypto import salted_hmac

from router.errors import BadInput, Conflict
from router.models import SealedKey

if TYPE_CHECKING:
    from cryptography.fernet import Fernet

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
    if connection.vendor == "sqlite":
        return keys_in_file()
    return {row.provider: _unseal(row) for row in SealedKey.objects.all()}


def keys_in_file() -> dict[str, StoredKey]:
    path = _path()
    entries = json.loads(path.read_bytes()) if path.exists() else {}
    return {provider: StoredKey(**entry) for provider, entry in entries.items()}


def store_key(provider: str, key: StoredKey | None) -> None:
    """Call it inside an ordered transaction, whose lock keeps two writers apart. None forgets the key."""
    if connection.vendor == "sqlite":
        _store_in_file(provider, key)
    elif key is None:
        SealedKey.objects.filter(provider=provider).delete()
    else:
        SealedKey(provider, _cipher().encrypt(json.dumps(asdict(key)).encode()).decode()).save()


def _store_in_file(provider: str, key: StoredKey | None) -> None:
    keys = {name: asdict(each) for name, each in (keys_in_file() | {provider: key}).items() if each}
    # The temporary file is owner-only from its creation, and the rename is atomic.
    with tempfile.NamedTemporaryFile("w", dir=_path().parent, prefix=".keys-", delete=False) as file:
        json.dump(keys, file)
        file.flush()
        os.fsync(file.fileno())
    Path(file.name).replace(_path())


def _path() -> Path:
    return Path(settings.SWARM_HOME) / "provider-keys.json"


def _unseal(row: SealedKey) -> StoredKey:
    from cryptography.fernet import InvalidToken

    try:
        return StoredKey(**json.loads(_cipher().decrypt(row.token)))
    except InvalidToken:
        # To carry on without it would hand this provider's work to other models.
        raise Conflict(
            f"The key for {row.provider} was pasted under another secret key. Set SWARM_SECRET_KEY to that "
            "one. If it is lost, run `swarm cluster forget-keys`, then paste the keys again."
        ) from None


def _cipher() -> "Fernet":
    from cryptography.fernet import Fernet

    return Fernet(base64.urlsafe_b64encode(salted_hmac("provider keys", "", algorithm="sha256").digest()))
