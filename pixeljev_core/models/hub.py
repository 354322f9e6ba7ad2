"""Finds a model's files: in a folder, in the hub's cache, or by downloading them."""

import hashlib
import threading
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pixeljev_core.errors import PixelJevError

# Bytes received and expected, for each download under way.
downloads: dict[str, tuple[int, int]] = {}
_fetching: dict[str, threading.Lock] = defaultdict(threading.Lock)

_FILES: dict[str, Any] = {
    "allow_patterns": ["*.json", "*.txt", "*.model", "*.jinja", "model*.safetensors"],
    "ignore_patterns": ["*/*"],
}


@dataclass(frozen=True)
class Pin:
    """A hub name or a folder, and the revision that it must have, if any."""

    name: str
    revision: str | None = None


@dataclass(frozen=True)
class Checkpoint:
    name: str
    revision: str
    folder: Path

    @property
    def pin(self) -> Pin:
        return Pin(
            str(self.folder) if self.revision.startswith("local-") else self.name, self.revision
        )


def locate(pin: Pin) -> Checkpoint:
    """A complete copy on disk is used without asking the network."""
    name, revision = pin.name, pin.revision
    if (folder := Path(name).expanduser().resolve()).is_dir():
        found = Checkpoint(folder.name, _fingerprint(folder), folder)
        if revision not in (None, found.revision):
            raise PixelJevError(f"profile: was fitted on other weights than those in {folder}")
        return found
    if name.startswith((".", "~")) or Path(name).is_absolute():
        raise PixelJevError(f"model: there is no folder at {folder}")

    from huggingface_hub import snapshot_download

    try:
        folder = Path(snapshot_download(name, revision=revision, local_files_only=True, **_FILES))
        if not any(folder.glob("*.safetensors")):
            raise FileNotFoundError
    except (OSError, ValueError):
        with _fetching[name]:
            folder = _download(name, revision)
    return Checkpoint(name, folder.name, folder)


def _download(name: str, revision: str | None) -> Path:
    from huggingface_hub import snapshot_download
    from tqdm.auto import tqdm

    class Progress(tqdm):  # type: ignore[type-arg]
        """Shows bytes on a terminal, and keeps `downloads` current for the servers."""

        def __init__(self, *args: Any, desc: str = "", **options: Any) -> None:
            self.counts_bytes = desc.startswith("Reconstructing")
            self.received = 0
            options |= {
                "desc": name,
                "disable": None if self.counts_bytes else True,
                "bar_format": None,
            }
            super().__init__(*args, **options)

        def update(self, n: float = 1) -> None:
            self.received += int(n or 0)
            if self.counts_bytes:
                downloads[name] = (self.received, int(self.total or 0))
            super().update(n)

        def set_description(self, *_: Any, **__: Any) -> None:
            """The model's name stays."""

    downloads[name] = (0, 0)
    try:
        return Path(snapshot_download(name, revision=revision, tqdm_class=Progress, **_FILES))
    except Exception as error:  # The hub's client passes on errors from several libraries.
        cause = str(error).strip().splitlines()[0] if str(error).strip() else type(error).__name__
        raise PixelJevError(
            f"could not download the model {name} ({cause}). Check the name and the network and "
            "run again, which keeps the files that have arrived; or give a local folder."
        ) from error
    finally:
        downloads.pop(name, None)


def _fingerprint(folder: Path) -> str:
    """Stands in for a revision: the configuration, and the size and tail of each weights file."""
    digest = hashlib.sha256()
    for path in sorted([*folder.glob("config.json"), *folder.glob("*.safetensors")]):
        with path.open("rb") as file:
            digest.update(str(file.seek(max(0, path.stat().st_size - 2**20))).encode())
            digest.update(file.read())
    return f"local-{digest.hexdigest()[:16]}"
