"""The steps of a fit: split, measure, adapt, calibrate, measure again, and save."""

import os
import shutil
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from pixeljev_core.calibration import Calibration, Route
from pixeljev_core.contract import Method, Precision
from pixeljev_core.engine import Engine, prepare
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.evaluation.metrics import Summary, summarise
from pixeljev_core.evaluation.records import record_cases
from pixeljev_core.fitting.calibration import Observation, fit_threshold, fit_weights, place_of
from pixeljev_core.fitting.probe import fit_probe, has_fixed_labels
from pixeljev_core.fitting.splits import PAPER_SHARES, Splits, split
from pixeljev_core.grounding.grounder import defaults
from pixeljev_core.io.datasets import Case, read_cases
from pixeljev_core.profile import (
    ADAPTER_FOLDER,
    PROBE_FILE,
    SETTINGS_FILE,
    Settings,
    write_settings,
)
from pixeljev_core.runtime.progress import in_chunks

Adaptation = Literal["auto", "probe", "lora", "none"]

_MOST_COMPARED = 120
_CHANGED_BY: dict[Adaptation, Method] = {"probe": "match", "lora": "letters"}


@dataclass(frozen=True)
class Fitted:
    folder: Path
    adaptation: Adaptation
    sizes: dict[str, int]
    method: Method
    """How `before` and `after` were asked, on development cases."""
    before: Summary
    after: Summary
    notes: list[str]


def fit(
    data: str | os.PathLike[str],
    out: str | os.PathLike[str],
    *,
    adaptation: Adaptation = "auto",
    method: Method = "auto",
    error_rate: float = 0.05,
    instruction: str | None = None,
    model: str | None = None,
    device: str | None = None,
    precision: Precision | None = None,
    seed: int = 7,
    overwrite: bool = False,
) -> Fitted:
    """Fit a profile on class folders or JSON Lines.

    The "auto" adaptation is a probe for a fixed set of labels, and otherwise calibration alone.
    `error_rate` is how often a confident result may be wrong.
    """
    data, out = Path(data).expanduser(), Path(out).expanduser().resolve()
    _check_destination(out, overwrite)
    if not 0 < error_rate < 0.5:
        raise InvalidRequest("error_rate: must be between 0 and 0.5, such as 0.05")
    cases = read_cases(data, "train", instruction)
    is_fixed = has_fixed_labels(cases)
    adaptation = _chosen(adaptation, is_fixed and method != "letters")
    splits = split(cases, (0, 1, 2) if adaptation == "none" else PAPER_SHARES, seed, is_fixed)

    compared = _CHANGED_BY.get(adaptation, method)
    held_out = splits.development[:_MOST_COMPARED]
    engine = Engine(model, None, device, precision)
    before = summarise(record_cases(engine, held_out, compared))

    draft = out.with_name(f".{out.name}.unfinished")
    draft.mkdir(parents=True, exist_ok=True)
    settings = _adapt(engine, adaptation, splits, draft, data.is_dir(), seed)
    write_settings(draft, settings)
    engine = Engine(model, draft, device, precision)
    methods: set[Method] = {method, "letters"} if adaptation == "lora" else {method}
    mixes, notes = _calibrate(engine, splits.calibration, sorted(methods), error_rate)
    clues = None
    if "elements" in mixes:  # The clues rest on these encoders, even if no case needed them.
        clues = defaults().features
        for role in ("english", "multilingual"):
            engine.models.locate(role)
    pins = settings.models | engine.models.pins()
    write_settings(
        draft, settings.model_copy(update={"mixes": mixes, "models": pins, "clues": clues})
    )
    engine = Engine(model, draft, device, precision)
    after = summarise(record_cases(engine, held_out, compared))
    if (after.accuracy or 0) < (before.accuracy or 0):
        notes.append(
            "The profile did worse than the defaults on the held-out cases. Check it with `eval`."
        )
    if adaptation == "lora":
        notes.append("An adapter changes every answer, so keep this profile to tasks like these.")
    _publish(draft, out, overwrite)
    sizes = {name: len(part) for name, part in vars(splits).items()}
    return Fitted(out, adaptation, sizes, compared, before, after, notes)


def _chosen(adaptation: Adaptation, suits_probe: bool) -> Adaptation:
    if adaptation not in ("auto", "probe", "lora", "none"):
        raise InvalidRequest('adaptation: must be "auto", "probe", "lora" or "none"')
    if adaptation == "probe" and not suits_probe:
        raise InvalidRequest(
            "adaptation: a probe needs an image and the same instruction and candidates in every "
            'case, and does not serve "letters"; use "lora" or "none"'
        )
    return adaptation if adaptation != "auto" else "probe" if suits_probe else "none"


def _adapt(
    engine: Engine,
    adaptation: Adaptation,
    splits: Splits,
    draft: Path,
    ids_suffice: bool,
    seed: int,
) -> Settings:
    models = engine.models
    (draft / PROBE_FILE).unlink(missing_ok=True)
    shutil.rmtree(draft / ADAPTER_FOLDER, ignore_errors=True)
    models.unload()  # Serving forms cannot be trained, and would only hold memory.
    if adaptation == "probe":
        probe = fit_probe(models, splits, draft, ids_suffice)
        return Settings(models=models.pins(), probe=probe)
    if adaptation == "lora":
        from pixeljev_core.fitting.lora import fit_lora
        from pixeljev_core.models.vlm.backbone import Backbone

        backbone = Backbone(
            models.locate("language"), models.hardware_for("language"), training=True
        )
        fit_lora(backbone, splits, draft, seed)
        most = max(len(case.request.candidates) for case in splits.fit)
        return Settings(models=models.pins(), adapter_reads=most)
    return Settings(models={})


def _calibrate(
    engine: Engine, cases: list[Case], methods: list[Method], error_rate: float
) -> tuple[dict[Route, Calibration], list[str]]:
    starts: dict[Route, Calibration] = {}
    observed = defaultdict(list)
    for chunk in in_chunks(cases, "Calibrating", 8):
        asked = [(case, prepare(case.asked_by(m))) for case in chunk for m in methods]
        results = engine.score([task for _, task in asked])
        for (case, task), scored in zip(asked, results, strict=True):
            starts[scored.route] = scored.calibration
            observed[scored.route].append(Observation(scored.evidence, place_of(case, task)))
    fitted, notes = {}, []
    for route, seen in observed.items():
        fitted[route], note = fit_threshold(seen, fit_weights(seen, starts[route]), error_rate)
        notes += [note] if note else []
    return fitted, notes


def _check_destination(out: Path, overwrite: bool) -> None:
    if not out.exists() or (out.is_dir() and not any(out.iterdir())):
        return
    ours = {SETTINGS_FILE, PROBE_FILE, ADAPTER_FOLDER, ".DS_Store"}
    if not (out / SETTINGS_FILE).is_file() or {path.name for path in out.iterdir()} - ours:
        raise InvalidRequest(
            f"out: {out} holds something other than a profile; choose a new folder"
        )
    if not overwrite:
        raise InvalidRequest(
            f"out: {out} holds a profile; choose a new folder, or give --overwrite"
        )


def _publish(draft: Path, out: Path, overwrite: bool) -> None:
    """Only renames touch `out`, so it is never half written."""
    _check_destination(out, overwrite)
    for leftover in draft.glob("training.*"):
        leftover.unlink()
    old = out.with_name(f".{out.name}.replaced")
    if out.exists():
        shutil.rmtree(old, ignore_errors=True)
        out.rename(old)
    draft.rename(out)
    shutil.rmtree(old, ignore_errors=True)
