"""A profile: what `pixeljev fit` learnt, kept as JSON and safetensors in one folder."""

import hashlib
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from pydantic import ValidationError
from pydantic_core import to_json

from pixeljev_core.calibration import Calibration, Route
from pixeljev_core.contract import Frozen
from pixeljev_core.errors import InvalidRequest, PixelJevError
from pixeljev_core.io.sources import read_json
from pixeljev_core.models.hub import Pin, locate

FORMAT = 2
SETTINGS_FILE = "profile.json"
PROBE_FILE = "probe.safetensors"
ADAPTER_FOLDER = "adapter"
QUESTIONS_FILE = f"{ADAPTER_FOLDER}/questions.safetensors"


class Probe(Frozen):
    """The task that a probe was fitted on. Class folders fix only the ids."""

    classes: tuple[str, ...]
    instruction: str | None
    descriptions: tuple[str, ...] | None
    side: int


class Scope(Frozen):
    """The tasks that an adapter was fitted on."""

    classes: tuple[str, ...] | None = None
    """The names of class folders, which may be asked about in any words."""
    questions: tuple[str, ...] = ()
    """A hash of each distinct instruction with its options."""
    least_similarity: float | None = None
    """Where cases have their own questions: how near to one in `QUESTIONS_FILE` another must be."""


class Adapter(Frozen):
    most_options: int
    scope: Scope | None
    """None, for every task, comes only from format 1, which did not record them."""


class Alias(Frozen):
    """What a user's instructions call an element, and the name that it has on their screens."""

    asked: str
    label: str


class Settings(Frozen):
    format: Literal[2] = 2
    models: dict[str, Pin]
    """By role: "language", "siglip" and so on."""
    prompt_version: Literal[1] = 1
    pixel_budget: Literal[262_144] = 262_144
    calibrations: dict[Route, Calibration] = {}
    ranker: str | None = None
    """The revision of the ranker that the calibration of "elements" was fitted on."""
    aliases: tuple[Alias, ...] = ()
    probe: Probe | None = None
    adapter: Adapter | None = None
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
    name: str
    """The folder's name and a hash of what it stores, for provenance."""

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
    if found not in (1, FORMAT):
        raise PixelJevError(
            f"profile: has format {found!r}, but this PixelJev reads 1 to {FORMAT}; upgrade it"
        )
    name = f"{folder.name}@{hashlib.sha256(to_json(data)).hexdigest()[:12]}"
    try:
        return Profile(folder, Settings(**_from_format_1(data) if found == 1 else data), name)
    except (InvalidRequest, ValidationError) as error:
        raise PixelJevError(f"profile: {SETTINGS_FILE} is damaged ({error})") from None


def _from_format_1(data: dict[str, Any]) -> dict[str, Any]:
    """Its "clues" were a copy of that release's own weights, and held nothing of the user's."""
    kept = {key: value for key, value in data.items() if key not in ("mixes", "clues")}
    data = kept | {"format": 2, "calibrations": data.get("mixes", {})}
    if most_options := data.pop("adapter_reads", None):
        data["adapter"] = {"most_options": most_options, "scope": None}
    return data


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
