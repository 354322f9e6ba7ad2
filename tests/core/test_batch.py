import json
import shutil
import subprocess
import sys
from dataclasses import replace
from functools import partial

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from PIL import Image

from pixeljev_core import Engine, InvalidRequest
from pixeljev_core.batch import decide_rows, rows_of, write_results
from pixeljev_core.io.locking import only_writer


@pytest.fixture(scope="module")
def job(engine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("batch")
    row = {"image": None, "instruction": "a fruit", "candidates": ["apple", "car"]}
    lines = [json.dumps(row | {"id": n}) for n in range(10)]
    lines[2:5] = ["{oops", "", json.dumps(row | {"id": 4, "image": "missing.png"})]
    (folder / "in.jsonl").write_text("\n".join(lines))

    def run(out, method="match"):
        rows = rows_of(folder / "in.jsonl", {"method": method}, engine)
        return write_results(rows, folder / out, partial(decide_rows, engine))

    assert run("whole.jsonl")["error"] == 2
    return folder, run


def test_bad_rows_are_reported_in_place(job):
    results = [json.loads(line) for line in (job[0] / "whole.jsonl").read_text().splitlines()]
    assert [(r["line"], r["id"]) for r in results if r["status"] == "error"] == [(3, None), (5, 4)]
    assert [r["choice"] for r in results if r["status"] != "error"] == ["apple"] * 7


@settings(max_examples=25)
@given(st.floats(0, 1))
def test_a_run_killed_at_any_byte_resumes_to_the_same_file(job, share):
    folder, run = job
    whole = (folder / "whole.jsonl").read_bytes()
    (folder / "cut.jsonl").write_bytes(whole[: int(share * len(whole))])
    assert run("cut.jsonl").total() == 9
    assert (folder / "cut.jsonl").read_bytes() == whole


@pytest.mark.parametrize(("out", "method"), [("in.jsonl", "match"), ("whole.jsonl", "letters")])
def test_another_file_is_left_as_it_is(job, out, method):
    folder, run = job
    before = (folder / out).read_bytes()
    with pytest.raises(InvalidRequest, match="other results or other data"):
        run(out, method)
    assert (folder / out).read_bytes() == before


@pytest.fixture
def photos(engine, tmp_path):
    """A folder of three colours, and what runs a batch on it and returns the rows it decided."""
    (folder := tmp_path / "photos").mkdir()
    for name, colour in zip("abc", ("red", "red", "blue"), strict=True):
        Image.new("RGB", (32, 32), colour).save(folder / f"{name}.png")

    def run(data=folder, on=engine):
        decided = []

        def decide(rows):
            for result in decide_rows(on, rows):
                decided.append(result["id"])
                yield result

        shared = {"candidates": ["red", "blue"], "method": "match"}
        write_results(rows_of(data, shared, on), tmp_path / "out.jsonl", decide)
        return decided

    return folder, run, tmp_path / "out.jsonl"


def choices(out):
    return [json.loads(line).get("choice") for line in out.read_text().splitlines()]


def test_a_changed_image_and_a_mended_one_are_decided_again(photos):
    folder, run, out = photos
    whole = (folder / "b.png").read_bytes()
    (folder / "b.png").write_bytes(whole[:50])
    run()
    assert choices(out) == ["red", None, "blue"]
    (folder / "b.png").write_bytes(whole)
    shutil.copy(folder / "c.png", folder / "a.png")
    assert (run(), choices(out)) == (["a.png", "b.png"], ["blue", "red", "blue"])
    assert run() == []
    assert sorted(path.name for path in out.parent.iterdir()) == ["out.jsonl", "photos"]


def test_a_run_killed_while_it_redoes_rows_keeps_no_stale_answer(photos, engine):
    folder, run, out = photos
    run()
    shutil.copy(folder / "c.png", folder / "a.png")

    def die(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        shared = {"candidates": ["red", "blue"], "method": "match"}
        write_results(rows_of(folder, shared, engine), out, die)
    assert choices(out) == ["red", "blue"]
    assert (run(), choices(out)) == (["a.png"], ["blue", "red", "blue"])


def test_another_folder_or_engine_leaves_the_results_alone(photos, engine, tiny_engine):
    folder, run, out = photos
    run()
    before = out.read_bytes()
    on_a_gpu = Engine()
    on_a_gpu.models.hardware = replace(engine.models.hardware, device=torch.device("cuda"))
    other = shutil.copytree(folder, folder.with_name("other"))
    for options in ({"data": other}, {"on": tiny_engine}, {"on": on_a_gpu}):
        with pytest.raises(InvalidRequest, match="other results or other data"):
            run(**options)
    assert out.read_bytes() == before


def test_a_changed_snapshot_is_decided_again_and_a_lost_one_loses_no_answer(photos):
    folder, run, out = photos
    row = {"id": 1, "image": None, "snapshot": "a.yaml", "instruction": "Save", "candidates": None}
    (data := folder / "rows.jsonl").write_text(json.dumps(row))
    for ref in ("e1", "e7"):
        (folder / "a.yaml").write_text(f'- button "Save" [ref={ref}]')
        assert (run(data), choices(out)) == ([1], [ref])
    (folder / "a.yaml").unlink()
    with pytest.raises(InvalidRequest, match="can no longer be checked"):
        run(data)
    assert choices(out) == ["e7"]


def test_a_second_writer_is_refused(photos):
    folder, run, out = photos
    command = [sys.executable, "-m", "pixeljev_integrations", "batch", folder, "-c", "a", "-c", "b"]
    with only_writer(out):
        second = subprocess.run([*command, "--out", out], capture_output=True, text=True)
    assert (second.returncode, "another run is writing" in second.stderr) == (2, True)
    assert run() == ["a.png", "b.png", "c.png"]
