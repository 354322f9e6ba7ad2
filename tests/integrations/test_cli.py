import io
import json
import subprocess
import sys

import pytest
from PIL import Image
from pixeljev_integrations.cli import main

import pixeljev_core
from pixeljev_core import Engine
from tests.conftest import SCREENS


@pytest.fixture
def run(engine, monkeypatch, capsys):
    """The command, in this process. Given no option, it gets the engine that is already loaded."""
    monkeypatch.setattr(
        pixeljev_core, "Engine", lambda *options: Engine(*options) if any(options) else engine
    )

    def run(*words):
        monkeypatch.setattr(sys, "argv", ["pixeljev", *map(str, words)])
        with pytest.raises(SystemExit) as stop:
            main()
        return stop.value.code, *capsys.readouterr()

    return run


def test_help_imports_nothing_heavy():
    code = "import sys, pixeljev_integrations.cli; sys.exit('numpy' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_demo_is_confident_and_can_be_drawn(run, tmp_path):
    code, out, _ = run("demo", "--show", tmp_path / "out.png")
    assert (code, "confident  e14" in out) == (0, True)
    assert Image.open(tmp_path / "out.png").width == 960


def test_exit_codes_tell_the_outcomes_apart(run, invoices):
    code, out, _ = run("demo", "Book a flight", "--json")
    assert (code, json.loads(out)["element"]) == (1, None)
    code, out, err = run("decide", "missing.png", "Which?", "a", "b")
    assert (code, out, err.startswith("error: image: there is no file")) == (2, "", True)
    code, _, err = run("decide", invoices.image, "Which?", "a", "b", "--show", invoices.image)
    assert (code, "overwrite" in err) == (2, True)


def test_candidates_come_as_words_or_as_a_file(run, tmp_path):
    (file := tmp_path / "options.json").write_text('\ufeff{"f": "apple", "v": "car"}', "utf-8")
    typed, read = (
        run("decide", "none", "a fruit", *given, "--method", "match", "--json")[1]
        for given in (["f=apple", "v=car"], [file])
    )
    assert typed == read and json.loads(typed)["choice"] == "f"


def test_a_snapshot_on_stdin_cannot_steer_the_terminal(run, monkeypatch):
    snapshot = b'- button "Save" [ref=e1]\n- button "[bold]\\u001b[2J" [ref=e2]'
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(snapshot)))
    code, out, _ = run("select", "none", "Save", "-")
    assert (code, "[bold]" in out, "\x1b" in out) == (0, True, False)


def test_eval_compares_two_runs(run, tmp_path):
    row = {
        "image": None,
        "instruction": "a fruit",
        "candidates": ["apple", "car"],
        "answer": "apple",
    }
    (data := tmp_path / "cases.jsonl").write_text(json.dumps(row))
    (first := tmp_path / "first.json").write_text(
        run("eval", data, "--method", "match", "--json")[1]
    )
    code, out, _ = run(
        "eval", data, "--method", "match", "--compare", first, "--report", tmp_path / "r.html"
    )
    assert (code, "100.0%" in out, "baseline" in out) == (0, True, True)
    assert "Accuracy" in (tmp_path / "r.html").read_text()


def test_batch_takes_a_folder(run, tmp_path):
    for colour in ("red", "blue"):
        Image.new("RGB", (32, 32), colour).save(tmp_path / f"{colour}.JPG")
    code, out, _ = run("batch", tmp_path, "-c", "red", "-c", "blue", "--method", "match")
    results = [json.loads(line) for line in out.splitlines()]
    assert (code, [(r["id"], r["choice"]) for r in results]) == (
        0,
        [("blue.JPG", "blue"), ("red.JPG", "red")],
    )


@pytest.mark.parametrize(
    "command",
    [
        ["decide", "none", "Which?", "a", "b"],
        ["select", "none", "Keep it", SCREENS / "snapshots/mail.yaml"],
        ["batch", SCREENS / "select.jsonl"],
        ["eval", SCREENS],
    ],
    ids=lambda command: command[0],
)
def test_each_command_passes_its_options_on(run, command, tmp_path):
    code, _, err = run(*command, "--device", "abacus")
    assert (code, "'abacus' is not available" in err) == (2, True)
    code, _, err = run(*command, "--profile", tmp_path)
    assert (code, "profile.json" in err) == (2, True)


def test_the_model_and_the_precision_are_those_asked_for(run, tiny_qwen):
    options = ["--model", tiny_qwen, "--precision", "bfloat16", "--method", "letters", "--json"]
    provenance = json.loads(run("decide", "none", "Which?", "a", "b", *options)[1])["provenance"]
    assert (list(provenance["models"]), provenance["precision"]) == ([tiny_qwen.name], "bfloat16")


def test_eval_prints_selections_by_kind_and_app(run, tmp_path):
    row = {"image": None, "snapshot": '- button "Save" [ref=e1]', "kind": "name", "app": "notes"}
    rows = [row | {"instruction": "Save", "answer": ["e1"]}, row | {"snapshot": "- heading"}]
    rows[1] |= {"instruction": "Save", "answer": ["e1"], "app": "blank"}
    (data := tmp_path / "cases.jsonl").write_text("\n".join(map(json.dumps, rows)))
    code, out, _ = run("eval", data)
    lines = [" ".join(line.split()) for line in out.splitlines()]
    assert code == 0
    assert "name 2 50.0% (1% to 99%) 50.0% 1 of 1 0.0% 1" in lines
    assert "blank 1 0.0% (0% to 98%) 0.0% - 0.0% 1" in lines
    assert "has no element that can be acted on" in out
