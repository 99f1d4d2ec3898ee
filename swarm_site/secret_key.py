"""The key that signs sessions, made once and kept in the data folder."""

import os
import secrets
from pathlib import Path


def load_secret_key(home: Path) -> str:
    path = home / "secret_key"
    if not path.exists():
        from filelock import FileLock  # slow to import, and needed only on the first start

        # Processes that start together must agree on one key, and none may read half of it.
        with FileLock(home / "prepare.lock"):
            if not path.exists():
                draft = path.with_suffix(".new")
                draft.touch(mode=0o600)
                with draft.open("w") as file:
                    file.write(secrets.token_urlsafe(50))
                    file.flush()
                    os.fsync(file.fileno())
                draft.replace(path)
    return path.read_text().strip()
