"""The steps of a fit: split, measure, adapt, calibrate, measure again, and save."""

import os
from collections import defaultdict
from dataclasses import dataclass
from functools import partial
from itertools import product
from pathlib import Path
from typing import Literal

from pixeljev_core.calibration import Calibration, Route
from pixeljev_core.classification.scope import fit_scope
from pixeljev_core.contract import Method, Precision
from pixeljev_core.engine import Engine, Task, prepare
from pixeljev_core.errors import InvalidRequest
from pixeljev_core.evaluation.answers import right_ids, screen_of
from pixeljev_core.evaluation.duplicates import groups_of
from pixeljev_core.evaluation.metrics import Summary, summarise
from pixeljev_core.evaluation.records import record_cases
from pixeljev_core.fitting.aliases import fit_aliases
from pixeljev_core.fitting.calibration import Observation, fit_threshold, fit_weights, places_of
from pixeljev_core.fitting.draft import drafting
from pixeljev_core.fitting.probe import fit_probe, has_fixed_labels
from pixeljev_core.fitting.splits import PAPER_SHARES, Splits, split
from pixeljev_core.grounding.grounder import ranker_weights
from pixeljev_core.grounding.task import GroundingTask
from pixeljev_core.io.datasets import Case, ScreenCase, as_question, read_cases
from pixeljev_core.profile import Adapter, Scope, Settings, write_settings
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
    if not 0 < error_rate < 0.5:
        raise InvalidRequest("error_rate: must be between 0 and 0.5, such as 0.05")
    cases = read_cases(data, "train", instruction)
    is_fixed = has_fixed_labels(cases)
    adaptation = _chosen(adaptation, is_fixed and method != "letters")
    compared = _CHANGED_BY.get(adaptation, method)
    engine_with = partial(Engine, model, device=device, precision=precision)

    with drafting(out, overwrite) as draft:
        splits = split(cases, (0, 1, 2) if adaptation == "none" else PAPER_SHARES, seed, is_fixed)
        held_out = splits.development[:_MOST_COMPARED]
        groups, engine = groups_of(held_out), engine_with(None)
        before = summarise(record_cases(engine, held_out, compared, groups))

        settings = _adapt(engine, adaptation, splits, draft, data.is_dir(), instruction, seed)
        write_settings(draft, settings)
        methods: set[Method] = {method, "letters"} if adaptation == "lora" else {method}
        settings, notes = _calibrated(
            engine_with(draft), settings, splits.calibration, sorted(methods), error_rate
        )
        # Learnt after calibration, which they would flatter, as they know these cases by heart.
        aliases = fit_aliases(engine, splits.calibration) if method != "letters" else ()
        write_settings(draft, settings.model_copy(update={"aliases": aliases}))
        after = summarise(record_cases(engine_with(draft), held_out, compared, groups))

    if (after.accuracy or 0) < (before.accuracy or 0):
        notes.append(
            "The profile did worse than the defaults on the held-out cases. Check it with `eval`."
        )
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
    splits: Splits[Case],
    draft: Path,
    is_class_folders: bool,
    instruction: str | None,
    seed: int,
) -> Settings:
    models = engine.models
    models.unload()  # Serving forms cannot be trained, and would only hold memory.
    if adaptation == "none":
        return Settings(models={})
    questions = splits.as_questions()
    if adaptation == "probe":
        probe = fit_probe(models, questions, draft, ids_suffice=is_class_folders)
        return Settings(models=models.pins(), probe=probe)

    from pixeljev_core.fitting.lora import fit_lora
    from pixeljev_core.models.vlm.backbone import Backbone

    backbone = Backbone(models.locate("language"), models.hardware_for("language"), training=True)
    fit_lora(backbone, questions, draft, seed)
    requests = [case.request for part in vars(questions).values() for case in part]
    if is_class_folders and not instruction:
        scope = Scope(classes=tuple(str(candidate.id) for candidate in requests[0].candidates))
    else:
        scope = fit_scope(models, requests, draft)
    most_options = max(len(case.request.candidates) for case in questions.fit)
    return Settings(models=models.pins(), adapter=Adapter(most_options=most_options, scope=scope))


def _calibrated(
    engine: Engine, settings: Settings, cases: list[Case], methods: list[Method], error_rate: float
) -> tuple[Settings, list[str]]:
    starts: dict[Route, Calibration] = {}
    observed, refusals = defaultdict(list), []
    for chunk in in_chunks(cases, "Calibrating", 8):
        asked = []
        for case, method in product(chunk, methods):
            try:
                asked.append(_task_and_answers(case, method))
            except InvalidRequest as error:
                refusals.append(f"{case.id}: {error}")
        results = engine.score([task for task, _ in asked]) if asked else []
        for (task, right), scored in zip(asked, results, strict=True):
            starts[scored.route] = scored.calibration
            observed[scored.route].append(Observation(scored.evidence, places_of(right, task)))
    if not observed:
        raise InvalidRequest(f"data: every calibration case was refused, as was {refusals[0]}")

    calibrations, notes = {}, []
    if refusals:
        notes.append(f"{len(refusals)} calibration cases were refused, as was {refusals[0]}")
    for route, seen in observed.items():
        calibrations[route], note = fit_threshold(
            seen, fit_weights(seen, starts[route]), error_rate
        )
        if note:
            notes.append(note)
    ranker = None
    if "elements" in calibrations:  # Its scores rest on these encoders, even if none ran.
        ranker = ranker_weights().revision
        for role in ("english", "matcher"):
            engine.models.locate(role)
    pins = settings.models | engine.models.pins()
    fitted = {"calibrations": calibrations, "ranker": ranker, "models": pins}
    return settings.model_copy(update=fitted), notes


def _task_and_answers(case: Case, method: Method) -> tuple[Task, set[str]]:
    if isinstance(case, ScreenCase) and method != "letters":
        screen = screen_of(case.request)
        task = GroundingTask(screen=screen, instruction=case.request.instruction)
        return task, right_ids(case, screen)
    right = set() if case.answer is None else {str(case.answer)}
    return prepare(as_question(case).asked_by(method)), right
