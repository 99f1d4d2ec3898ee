"""Finds a model's files: in a folder, in the Hugging Face cache, or by downloading them."""

import io
from contextlib import suppress
from pathlib import Path
from typing import Any

from huggingface_hub import snapshot_download
from huggingface_hub.errors import LocalEntryNotFoundError
from tqdm import tqdm  # type: ignore[import-untyped]

from dispatch.builtin.progress import Progress, reporting

# Data only: no pickles and no code.
_FILES = ["*.json", "*.jinja", "*.safetensors"]


def find_weights(model_id: str, state_folder: Path) -> Path:
    if (folder := Path(model_id).expanduser()).is_dir():
        return folder.resolve()
    with suppress(LocalEntryNotFoundError):  # a model that is already here needs no network
        folder = Path(snapshot_download(model_id, allow_patterns=_FILES, local_files_only=True))
        if any(folder.glob("*.safetensors")):
            return folder
    return _download(model_id, state_folder)


def _download(model_id: str, state_folder: Path) -> Path:
    bars: list[Any] = []

    class SilentBar(tqdm):  # type: ignore[misc]
        def __init__(self, *args: Any, **options: Any) -> None:
            super().__init__(*args, **options | {"file": io.StringIO(), "disable": False})
            if options.get("unit") == "B":
                bars.append(self)

    def measure() -> Progress:
        done, total = max(((int(bar.n), int(bar.total or 0)) for bar in bars), default=(0, 0))
        return Progress(model_id, done, total)

    with reporting(state_folder, measure):
        return Path(snapshot_download(model_id, allow_patterns=_FILES, tqdm_class=SilentBar))
