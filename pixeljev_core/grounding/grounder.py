"""The screen pipeline: index the screen, read the instruction against it, and weigh the rows."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from pixeljev_core.calibration import Calibration, Scored
from pixeljev_core.contract import Frozen
from pixeljev_core.grounding.aliases import with_aliases
from pixeljev_core.grounding.evidence import as_evidence
from pixeljev_core.grounding.index import Index
from pixeljev_core.grounding.parser import literal
from pixeljev_core.grounding.reading import Reading, queries_of, read
from pixeljev_core.grounding.task import GroundingTask
from pixeljev_core.models.packaged import Weights, read_weights
from pixeljev_core.models.ranker import Ranker
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.profile import Settings
from pixeljev_core.runtime.cache import Cache
from pixeljev_core.screen.appearance import PixelReader
from pixeljev_core.screen.scene import Scene
from pixeljev_core.screen.table import Screen

DEFAULTS_FILE = Path(__file__).with_name("defaults.json")


class Defaults(Frozen):
    calibration: Calibration
    absent: float
    """How likely it must be that nothing fits, for the status to say so."""


@cache
def defaults() -> Defaults:
    return Defaults.model_validate_json(DEFAULTS_FILE.read_bytes())


@cache
def ranker_weights() -> Weights:
    return read_weights("ranker")


@cache
def ranker(stage: str) -> Ranker:
    return Ranker(ranker_weights(), stage)


class Grounder:
    def __init__(self, models: ModelRegistry, settings: Settings) -> None:
        self._models, self._settings = models, settings
        self.pixels = PixelReader(models)
        self.indexes: Cache[Index] = Cache(128 * 2**20, lambda i: 3 * i.scene.screen.bytes_held())

    def score(self, task: GroundingTask) -> Scored:
        instruction = tidied(task.instruction)
        index = self.index(task.screen, instruction)
        queries = queries_of(index, instruction)
        queries = with_aliases(index, queries, self._settings.aliases)
        readings = [read(index, query, ranker("match")) for query in queries]
        scores = [reading.rescored(ranker("status")) for reading in readings]
        used = self._used(index, readings)
        evidence = as_evidence(index, instruction, readings, scores, used, defaults().absent)
        return Scored("elements", self._calibration(), {"elements": evidence})

    def _calibration(self) -> Calibration:
        """One that was fitted on another ranker's scores can only make the default more careful."""
        default, fitted = defaults().calibration, self._settings.calibrations.get("elements")
        if fitted and self._settings.ranker != ranker_weights().revision:
            return default.model_copy(
                update={"threshold": max(default.threshold, fitted.threshold)}
            )
        return fitted or default

    def index(self, screen: Screen, instruction: str) -> Index:
        if not screen.is_tree and screen.picture:
            # The rest of the image is read only if no element has the very name.
            index = Index(self._models, Scene(screen, self.pixels, reads_all=False))
            if (query := literal(instruction, index.names)) and index.names.has(query.target.name):
                return index
        return self.indexes.get(screen, lambda: Index(self._models, Scene(screen, self.pixels)))

    def _used(self, index: Index, readings: Sequence[Reading]) -> dict[str, str]:
        models, used = self._models, {"pixeljev/ranker": ranker_weights().revision}
        if any(row.pixel_box for row in index.rows):
            used |= {
                "pixeljev/reader": models.ocr.revision,
                "pixeljev/glyphs": models.icons.revision,
            }
        needs_meaning = any(reading.match.used_meaning for reading in readings)
        if needs_meaning or readings[0].query.source != "literal":
            used["pixeljev/matcher"] = models.matcher.revision
            used[models.matcher.source.name] = models.matcher.source.revision
        if (
            needs_meaning
            and any(r.query.target.name for r in readings)
            and len(index.meanings.pictures)
        ):
            used[models.siglip.source.name] = models.siglip.source.revision
        return used


def tidied(instruction: str) -> str:
    return " ".join(instruction.split())
