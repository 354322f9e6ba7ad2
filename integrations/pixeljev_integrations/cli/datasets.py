"""The commands that take a folder or a JSON Lines file."""

import sys
from functools import partial
from json import dumps
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Exit, Option

from pixeljev_integrations.cli.deciding import parse_candidates
from pixeljev_integrations.cli.options import (
    Device,
    Json,
    Method,
    Model,
    Precision,
    Profile,
    RayWorkers,
)

Labelled = Annotated[Path, Argument(exists=True, help="Class folders, or JSON Lines with answers.")]
Instruction = Annotated[str | None, Option(help="The question to ask about a folder's images.")]


def batch(
    data: Annotated[Path, Argument(exists=True, help="A folder of images, or JSON Lines.")],
    out: Annotated[Path | None, Option(help="The results file. Run again to resume it.")] = None,
    instruction: Instruction = None,
    candidate: Annotated[
        list[str] | None,
        Option("--candidate", "-c", help="As for `decide`. Give it once for each."),
    ] = None,
    method: Method = "auto",
    ray: RayWorkers = None,
    model: Model = None,
    profile: Profile = None,
    device: Device = None,
    precision: Precision = None,
) -> None:
    """Decide on many images, writing a line of JSON for each. Exits with 2 if any row was bad."""
    from collections import Counter

    from pixeljev_core import Engine
    from pixeljev_core.batch import decide_rows, rows_of, write_results

    make_engine = partial(Engine, model, profile and profile.resolve(), device, precision)
    engine = make_engine()
    shared: dict[str, Any] = {"method": method}
    shared |= {"instruction": instruction} if instruction else {}
    shared |= {"candidates": parse_candidates(candidate)} if candidate else {}

    decide, fingerprint = partial(decide_rows, engine), None
    if ray:
        from pixeljev_integrations.ray import decide_on_cluster, fingerprint_on_cluster

        decide = partial(decide_on_cluster, make_engine, ray, device)
        fingerprint = fingerprint_on_cluster(make_engine, device)
    rows = rows_of(data, shared, engine, fingerprint)
    if out:
        counts = write_results(rows, out, decide)
    else:
        counts = Counter()
        for result in decide(rows):
            print(dumps(result), flush=True)
            counts[result["status"]] += 1
    print(
        ", ".join(f"{n} {status}" for status, n in counts.items()) or "error: no rows",
        file=sys.stderr,
    )
    raise Exit(2 if counts["error"] or not counts else 0)


def evaluate(
    data: Labelled,
    method: Method = "auto",
    instruction: Instruction = None,
    report: Annotated[Path | None, Option(help="Write an HTML report here.")] = None,
    compare: Annotated[Path | None, Option(help="An earlier run's --json output.")] = None,
    diagnose: Annotated[
        list[str] | None,
        Option(help="reversed, substituted, masked or generation. May be repeated."),
    ] = None,
    reworded: Annotated[
        str | None, Option(help="Another instruction to try on every case.")
    ] = None,
    by_point: Annotated[
        bool, Option("--by-point", help="A right id is not enough: the point must hit the target.")
    ] = False,
    json: Json = False,
    model: Model = None,
    profile: Profile = None,
    device: Device = None,
    precision: Precision = None,
) -> None:
    """Measure accuracy, calibration and speed on labelled data."""
    from pixeljev_core import Engine, InvalidRequest, evaluation, read_json
    from pixeljev_core.evaluation import detail_tables, read_cases, summary_rows
    from pixeljev_integrations.cli.printing import print_table

    if report and (report.suffix.lower() not in (".html", ".htm") or not report.parent.is_dir()):
        raise InvalidRequest("--report: must be an .html file in a folder that exists")
    try:
        baseline = evaluation.Evaluation(**read_json(compare, "--compare")) if compare else None
    except TypeError:
        raise InvalidRequest("--compare: must be the output of `pixeljev eval --json`") from None
    diagnostics: Any = diagnose or ()
    result = evaluation.evaluate(
        Engine(model, profile, device, precision),
        data,
        method,
        instruction=instruction,
        diagnostics=diagnostics,
        reworded=reworded,
        baseline=baseline,
        by_point=by_point,
    )
    if json:
        print(result.model_dump_json(ensure_ascii=True))
    else:
        print_table(summary_rows(result.summary), headed=False)
        for rows in detail_tables(result).values():
            print()
            print_table(rows)
    if report:
        from pixeljev_core.evaluation import html_report

        report.write_text(html_report(result, read_cases(data, "test", instruction)), "utf-8")


def fit(
    data: Labelled,
    out: Annotated[Path, Option(help="The folder for the new profile.")],
    adaptation: Annotated[
        Literal["auto", "probe", "lora", "none"],
        Option(help="auto is a probe for fixed labels, and otherwise calibration alone."),
    ] = "auto",
    method: Method = "auto",
    error_rate: Annotated[float, Option(help="How often a confident result may be wrong.")] = 0.05,
    instruction: Instruction = None,
    seed: int = 7,
    overwrite: Annotated[bool, Option("--overwrite", help="Replace a profile at --out.")] = False,
    json: Json = False,
    model: Model = None,
    device: Device = None,
    precision: Precision = None,
) -> None:
    """Learn a task from labelled data and write a profile."""
    from pydantic_core import to_json

    from pixeljev_core import fitting
    from pixeljev_core.evaluation import summary_rows
    from pixeljev_integrations.cli.printing import print_table

    fitted = fitting.fit(
        data,
        out,
        adaptation=adaptation,
        method=method,
        error_rate=error_rate,
        instruction=instruction,
        model=model,
        device=device,
        precision=precision,
        seed=seed,
        overwrite=overwrite,
    )
    if json:
        print(to_json(fitted, ensure_ascii=True).decode())
        return
    sizes = ", ".join(f"{count} {name}" for name, count in fitted.sizes.items())
    print(f"Adaptation: {fitted.adaptation}. Cases: {sizes}.\n")
    header = [f"Development cases, by {fitted.method}", "Before", "After"]
    print_table([header, *summary_rows(fitted.before, fitted.after)])
    print("", *fitted.notes, f"Use it with --profile {out}", sep="\n")
