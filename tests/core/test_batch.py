import json
from functools import partial

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pixeljev_core import InvalidRequest
from pixeljev_core.batch import decide_rows, rows_of, write_results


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
