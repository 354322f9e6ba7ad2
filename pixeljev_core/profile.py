"""A profile: what `pixeljev fit` learnt, kept as JSON and safetensors in one folder."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError

from pixeljev_core.calibration import Calibration, Route
from pixeljev_core.contract import Frozen
from pixeljev_core.errors import InvalidRequest, PixelJevError
from pixeljev_core.io.sources import read_json
from pixeljev_core.models.hub import Pin, locate

FORMAT = 1
SETTINGS_FILE = "profile.json"
PROBE_FILE = "probe.safetensors"
ADAPTER_FOLDER = "adapter"


class Probe(Frozen):
    """The task that a probe was fitted on. Class folders fix only the ids."""

    classes: tuple[str, ...]
    instruction: str | None
    descriptions: tuple[str, ...] | None
    side: int


class FeatureWeights(Frozen):
    """What each feature counts towards an element's rank, and towards the target being there."""

    ranking: dict[str, float]
    presence: dict[str, float]
    prior: float


class Settings(Frozen):
    format: Literal[1] = 1
    models: dict[str, Pin]
    """By role: "language", "siglip" and so on."""
    prompt_version: Literal[1] = 1
    pixel_budget: Literal[262_144] = 262_144
    mixes: dict[Route, Calibration] = {}
    clues: FeatureWeights | None = None
    probe: Probe | None = None
    adapter_reads: int | None = None
    """With an adapter: the most options that it was trained on."""
    files: dict[str, str] = {}
    """The SHA-256 of each other file, so that a damaged copy is noticed."""

    def models_with(self, language: str | None) -> dict[str, Pin]:
        """The models to load, given the one that the caller asks for."""
        if not language:
            return self.models
        fitted = self.models.get("language", Pin(language))
        wanted = Pin(language, fitted.revision)
        if Path(language).expanduser().is_dir():
            locate(wanted)  # The folder may have moved, but must hold the same weights.
        elif language != fitted.name:
            raise PixelJevError(
                f"profile: was fitted on {fitted.name}, and cannot serve {language}"
            )
        return self.models | {"language": wanted}


@dataclass(frozen=True)
class Profile:
    folder: Path
    settings: Settings

    @property
    def name(self) -> str:
        digest = hashlib.sha256(self.settings.model_dump_json().encode()).hexdigest()
        return f"{self.folder.name}@{digest[:12]}"

    def file(self, name: str) -> Path:
        """The path of a file or folder in the profile, checked against the recorded hashes."""
        for relative, expected in self.settings.files.items():
            path = self.folder / relative
            if relative.startswith(name) and not (path.is_file() and _sha256(path) == expected):
                raise PixelJevError(f"profile: {path} is missing or damaged; copy the folder again")
        return self.folder / name


def load_profile(folder: Path) -> Profile:
    folder = folder.expanduser().resolve()
    data: Any = read_json(folder / SETTINGS_FILE, "profile")
    found = data.get("format") if isinstance(data, dict) else None
    if found != FORMAT:
        raise PixelJevError(
            f"profile: has format {found!r}, but this PixelJev reads {FORMAT}; upgrade it"
        )
    try:
        return Profile(folder, Settings(**data))
    except (InvalidRequest, ValidationError) as error:
        raise PixelJevError(f"profile: {SETTINGS_FILE} is damaged ({error})") from None


def write_settings(folder: Path, settings: Settings) -> None:
    paths = [*folder.glob(PROBE_FILE), *folder.glob(f"{ADAPTER_FOLDER}/*")]
    files = {path.relative_to(folder).as_posix(): _sha256(path) for path in sorted(paths)}
    text = settings.model_copy(update={"files": files}).model_dump_json(indent=2)
    (folder / SETTINGS_FILE).write_text(text + "\n", "utf-8")
    for path in paths:  # safetensors writes files that only their owner can read.
        shutil.copymode(folder / SETTINGS_FILE, path)


def _sha256(path: Path) -> str:
    """Git on Windows may change a JSON file's line ends, which harms nothing."""
    data = path.read_bytes()
    return hashlib.sha256(
        data.replace(b"\r\n", b"\n") if path.suffix == ".json" else data
    ).hexdigest()
