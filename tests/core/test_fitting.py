import json
import random
import shutil
from pathlib import Path

import numpy as np
import peft
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from PIL import Image
from safetensors.numpy import load_file, save_file
from transformers import AutoModelForImageTextToText

from benchmarks.random_qwen import TINY, TWO_B, configuration, save_random_qwen
from pixeljev_core import Engine, InvalidRequest, PixelJevError, read_screen
from pixeljev_core.calibration import Calibration, Evidence, softmax
from pixeljev_core.fitting import fit, lora
from pixeljev_core.fitting.calibration import Observation, fit_threshold, fit_weights, outcomes
from pixeljev_core.fitting.draft import drafting
from pixeljev_core.fitting.lda_init import lda_init
from pixeljev_core.fitting.sampling import Example, epoch_of
from pixeljev_core.fitting.splits import PAPER_SHARES, Splits, split
from pixeljev_core.grounding.task import GroundingTask
from pixeljev_core.io.datasets import read_cases
from pixeljev_core.models.hub import Pin, locate
from pixeljev_core.models.vlm.backbone import Backbone
from pixeljev_core.runtime.device import Hardware
from tests.pictures import noise, shapes

CLASSES = ["triangles", "RoundDiscs", "thin_bars"]
START = Calibration(weights={"a": 1}, threshold=0.9)


def observed(scores, answer):
    return Observation({"a": Evidence(np.array(scores, float), {})}, (int(answer),))


@pytest.fixture(scope="module")
def fitted(shape_folders, tmp_path_factory):
    return fit(shape_folders, tmp_path_factory.mktemp("out") / "shapes", device="cpu")


def test_a_probe_learns_the_classes_and_says_that_the_data_is_scant(fitted):
    assert (fitted.adaptation, sum(fitted.sizes.values())) == ("probe", 48)
    assert "too few" in fitted.notes[0]
    assert [path.name for path in fitted.folder.parent.iterdir()] == ["shapes"]
    engine = Engine(profile=fitted.folder, device="cpu")
    decisions = [
        engine.decide(shapes(kind, 99), "Any words", CLASSES)
        for kind in ("triangles", "discs", "bars")
    ]
    assert [decision.choice for decision in decisions] == CLASSES
    assert decisions[0].provenance.profile.startswith("shapes@")
    assert "unlike" in engine.decide(noise(0), "Any words", CLASSES).reason


def test_a_probe_keeps_to_its_own_classes(fitted, engine):
    with_probe = Engine(profile=fitted.folder, device="cpu")
    image = shapes("bars", 99)
    assert with_probe.decide(image, "?", CLASSES, "match").provenance.weights == {"probe": 1}
    for others in (CLASSES[:2], [*CLASSES, "stars"], ["a cat", "a dog", "a fox"]):
        ours, default = (each.decide(image, "?", others, "match") for each in (with_probe, engine))
        assert ours.provenance.weights == {"match": 1}
        assert ours.probabilities == default.probabilities


def test_nothing_is_overwritten_unasked(fitted, shape_folders):
    with pytest.raises(InvalidRequest, match="--overwrite"):
        fit(shape_folders, fitted.folder)
    with pytest.raises(InvalidRequest, match="other than a profile"):
        fit(shape_folders, shape_folders, overwrite=True)


def test_a_version_1_profile_still_opens():
    engine = Engine(profile=Path(__file__).with_name("profile-v1"), device="cpu")
    decision = engine.decide(shapes("bars", 99), "Which?", CLASSES)
    assert (decision.choice, decision.provenance.weights) == ("thin_bars", {"probe": 1})
    assert decision.provenance.temperature == 0.8966520614683701
    assert decision.provenance.profile == "profile-v1@dfc898344e33"


def test_damaged_and_newer_profiles_are_refused(fitted, tmp_path):
    copy = shutil.copytree(fitted.folder, tmp_path / "copy")
    (copy / "probe.safetensors").write_bytes(b"cut")
    with pytest.raises(PixelJevError, match="damaged"):
        Engine(profile=copy).decide(noise(0), "?", CLASSES)
    (copy / "profile.json").write_text('{"format": 3}')
    with pytest.raises(PixelJevError, match="format 3"):
        Engine(profile=copy)


def test_near_duplicates_stay_in_one_split(shape_folders, tmp_path):
    folder = shutil.copytree(shape_folders, tmp_path / "data")
    for seed in range(16):
        shapes("discs", seed).save(folder / "RoundDiscs" / f"{seed}.jpg", quality=98)
    parts = vars(split(read_cases(folder, "train"), PAPER_SHARES, 0, by_answer=True)).values()
    stems = [{case.id.partition(".")[0] for case in part} for part in parts]
    assert sum(map(len, stems)) == 48
    assert all({case.answer for case in part} == set(CLASSES) for part in parts)


def test_the_temperature_is_recovered():
    rng = np.random.default_rng(0)
    rows = rng.normal(0, 2, (600, 4))
    cases = [observed(3 * row, rng.choice(4, p=softmax(row))) for row in rows]
    assert fit_weights(cases, START).temperature == pytest.approx(3, rel=0.15)


@given(
    st.lists(
        st.tuples(st.integers(0, 5), st.integers(0, 40), st.integers(0, 3)), min_size=1, max_size=5
    )
)
def test_the_threshold_keeps_the_error_rate_despite_ties(groups):
    cases = [observed([0, 0], 0)]
    for margin, right, wrong in groups:
        cases += [observed([margin, 0], 0)] * right + [observed([margin, 0], 1)] * wrong
    calibration, _ = fit_threshold(cases, START, 0.1)
    tops, wrong = outcomes(cases, calibration)
    assert wrong[tops >= calibration.threshold].sum() <= 0.1 * (tops >= calibration.threshold).sum()


@given(st.integers(40, 200), st.integers(10, 50))
def test_the_threshold_admits_what_is_right_and_stops_at_what_is_not(right, doubtful):
    cases = [observed([2, 0], 0)] * right + [observed([1, 0], 1)] * doubtful * 3
    calibration, note = fit_threshold(cases, START, 0.1)
    tops, _ = outcomes(cases, calibration)
    assert ((tops >= calibration.threshold).sum(), note) == (right, None)


def test_calibration_on_ui_cases_is_kept_with_its_rankers_revision(tmp_path):
    rows = [
        {
            "image": None,
            "instruction": f"Click {name}",
            "answer": name,
            "candidates": [{"id": n, "description": n, "role": "button"} for n in (name, "Help")],
        }
        for name in ("Save", "Open", "Print", "Close", "Share", "Undo")
    ]
    (data := tmp_path / "ui.jsonl").write_text("\n".join(map(json.dumps, rows)))
    result = fit(data, tmp_path / "ui", device="cpu")
    settings = Engine(profile=result.folder).profile.settings
    assert (result.adaptation, list(settings.calibrations)) == ("none", ["elements"])
    assert settings.ranker and settings.models["english"].revision


def test_the_adapter_has_the_papers_size_on_the_real_2b_shape():
    with torch.device("meta"):
        adapted = lora.with_adapter(AutoModelForImageTextToText.from_config(configuration(TWO_B)))
    assert adapted.get_nb_trainable_parameters()[0] == 7_382_016


def tint(name, seed):
    pixels = np.array(noise(seed)) // 3
    pixels[..., 0 if name == "red" else 2] += 160
    return Image.fromarray(pixels)


@pytest.fixture(scope="module")
def two_tasks(tmp_path_factory):
    """One fixed question about images, and one kind of question that is never asked twice."""
    folder, rows = tmp_path_factory.mktemp("tasks"), []
    for seed in range(16):
        name = ("red", "blue")[seed % 2]
        tint(name, seed).save(folder / f"{seed}.png")
        question = {"instruction": "Which tint?", "candidates": ["red", "blue"]}
        rows.append({"image": f"{seed}.png", **question, "answer": name})
        question = {"instruction": f"Is part {7 * seed + 3} in stock?", "candidates": [*"pqr"]}
        rows.append({"image": None, **question, "answer": "r"})
    (folder / "tasks.jsonl").write_text("\n".join(map(json.dumps, rows)))
    return folder / "tasks.jsonl"


def test_lora_touches_only_the_adapter_and_resumes_exactly(
    tiny_qwen, two_tasks, tmp_path, monkeypatch
):
    cases = read_cases(two_tasks, "train")
    splits = Splits(cases[:8], cases[8:10], [])

    def train(folder):
        folder.mkdir(exist_ok=True)
        language = Backbone(
            locate(Pin(str(tiny_qwen))), Hardware(torch.device("cpu"), torch.float32)
        )
        frozen = [(weight, weight.clone()) for weight in language.model.parameters()]
        encodings = []
        language.model.model.visual.register_forward_hook(lambda *_: encodings.append(1))
        lora.fit_lora(language, splits, folder, seed=1)
        assert len(encodings) == 5
        assert all(torch.equal(now, before) for now, before in frozen)
        return load_file(folder / "adapter/adapter_model.safetensors")

    whole = train(tmp_path / "whole")
    assert all("language_model" in name and tensor.any() for name, tensor in whole.items())

    advance, steps = lora._Run.advance, []

    def advance_until_stopped(run, pace):
        steps.append(run.step)
        if len(steps) == 4:
            raise KeyboardInterrupt
        advance(run, pace)

    monkeypatch.setattr(lora, "_SAVE_SECONDS", 0)
    monkeypatch.setattr(lora._Run, "advance", advance_until_stopped)
    with pytest.raises(KeyboardInterrupt):
        train(tmp_path / "stopped")
    resumed = train(tmp_path / "stopped")
    assert steps == [0, 1, 2, 3, 3, 4, 5]
    assert all(np.array_equal(whole[name], resumed[name]) for name in whole)


@pytest.fixture(scope="module")
def tuned(tiny_qwen, two_tasks, tmp_path_factory):
    out = tmp_path_factory.mktemp("lora") / "tuned"
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(lora, "LEARNING_RATE", 1e-2)
        patch.setattr(lora, "EPOCHS", 30)
        fit(two_tasks, out, adaptation="lora", method="letters", model=str(tiny_qwen), device="cpu")
    return out


def test_an_adapter_learns_to_read_the_image(tuned, tiny_engine):
    def right(engine):
        return sum(
            engine.decide(tint(name, seed), "Which tint?", ["red", "blue"], "letters").choice
            == name
            for name in ("red", "blue")
            for seed in range(100, 108)
        )

    assert right(tiny_engine) <= 11 and right(Engine(profile=tuned, device="cpu")) >= 15


def test_an_adapter_changes_only_the_tasks_that_it_was_fitted_on(tuned, tiny_engine):
    engine, image = Engine(profile=tuned, device="cpu"), tint("red", 99)
    ours = [
        (image, "which  tint?", ["blue", "red"]),
        (None, "Is part 77 in stock?", ["p", "q", "r"]),
    ]
    others = [
        (image, "Which tint?", ["red", "blue", "green"]),
        (image, "What colour is the sky?", ["red", "blue"]),
        (None, "Which tint?", ["red", "blue"]),
        (None, "Who wrote this poem?", ["p", "q", "r"]),
        (None, "Is part 77 in stock?", ["a whale", "a shark"]),
    ]
    requests = [
        {"image": image, "instruction": text, "candidates": options, "method": "letters"}
        for image, text, options in ours + others
    ]
    with_profile, without = engine.decide_many(requests), tiny_engine.decide_many(requests)
    for index, (one, other) in enumerate(zip(with_profile, without, strict=True)):
        is_ours = index < len(ours)
        assert ("adapter" in one.provenance.models) == is_ours
        assert (one.probabilities != pytest.approx(other.probabilities, abs=1e-5)) == is_ours
        assert is_ours or one.provenance.temperature == other.provenance.temperature


def test_a_lora_profile_is_merged_and_serves_only_its_backbone(tuned, tmp_path):
    merged = Engine(profile=tuned, device="cpu").models.adapted_vlm.model
    assert not any("lora" in name for name, _ in merged.named_modules())
    assert {path.suffix for path in tuned.rglob("*.*")} == {".json", ".safetensors"}
    for other in (
        "HuggingFaceTB/SmolVLM-500M-Instruct",
        save_random_qwen(tmp_path / "other", TINY, seed=1),
    ):
        with pytest.raises(PixelJevError, match="was fitted on"):
            Engine(other, tuned)


def test_a_format_1_adapter_keeps_its_answers(tuned, tmp_path):
    """That format did not record the tasks, so its adapter serves every question, as it did."""
    old = shutil.copytree(tuned, tmp_path / "old")
    stored = json.loads((old / "profile.json").read_text())
    stored["mixes"], stored["clues"] = stored.pop("calibrations"), None
    del stored["ranker"], stored["aliases"]
    stored |= {"format": 1, "adapter_reads": stored.pop("adapter")["most_options"]}
    (old / "profile.json").write_text(json.dumps(stored))
    request = (tint("red", 99), "Which tint?", ["red", "blue"], "letters")
    migrated, current = (Engine(profile=folder, device="cpu") for folder in (old, tuned))
    assert migrated.decide(*request).probabilities == current.decide(*request).probabilities
    assert "adapter" in migrated.decide(None, "Why?", ["a", "b"], "letters").provenance.models


def test_a_second_fit_on_one_folder_is_refused(shape_folders, tmp_path):
    with drafting(tmp_path / "out", overwrite=False) as draft:
        (draft / "probe.safetensors").touch()
        with pytest.raises(InvalidRequest, match="another run is writing"):
            fit(shape_folders, tmp_path / "out")
    assert [path.name for path in tmp_path.rglob("*")] == ["out", "probe.safetensors"]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_a_clear_error_and_spares_the_old_profile(fitted, tmp_path):
    out = shutil.copytree(fitted.folder, tmp_path / "out")
    with pytest.raises(PixelJevError, match="free space"), drafting(out, overwrite=True) as draft:
        save_file({"weight": np.zeros(9)}, draft / "no folder" / "probe.safetensors")
    with pytest.raises(PixelJevError, match="No space left"), drafting(out, overwrite=True):
        Path("/dev/full").write_text("profile")
    assert Engine(profile=out).profile.settings.probe
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


@given(st.lists(st.tuples(st.sampled_from("pq"), st.integers(0, 7)), min_size=1), st.booleans())
def test_an_epoch_shows_each_example_once_with_its_own_answer(cases, is_first):
    examples = [
        Example(n, text, tuple("abcdefgh"), answer) for n, (text, answer) in enumerate(cases)
    ]
    steps = epoch_of(examples, random.Random(0), is_first)
    shown = sorted((e.head, e.options[e.answer]) for step in steps for e in step)
    assert shown == [(e.head, e.options[e.answer]) for e in examples]
    assert all(0 < len(step) <= 5 for step in steps)
    assert all(len(e.options) >= (2 if is_first else 8) for step in steps for e in step)


def test_an_adapter_starts_on_the_faint_direction_that_parts_the_answers():
    torch.manual_seed(0)
    model = peft.get_peft_model(
        torch.nn.ModuleDict({"v_proj": torch.nn.Linear(24, 8)}),
        peft.LoraConfig(r=4, target_modules=["v_proj"]),
    )
    layer, sides = model.base_model.model["v_proj"], torch.tensor([1.0, -1.0] * 20)
    tokens = 5 + torch.randn(40, 30, 24)
    tokens[..., 3] = 0.1 * torch.randn(40, 30) + 0.2 * sides[:, None]
    with torch.no_grad(), lda_init(model, list(map(str, sides))):
        before = layer(tokens)
    read = layer.lora_A["default"](tokens).mean(1)[:, 0]
    assert abs(torch.corrcoef(torch.stack([read, sides]))[0, 1]) > 0.95
    assert torch.equal(layer(tokens), before)


def test_a_probe_tells_left_from_right(tmp_path):
    for name, step in [("left", 1), ("right", -1)]:
        (tmp_path / "data" / name).mkdir(parents=True)
        for seed in range(12):
            pixels = np.array(noise(seed + 12 * step + 12, (64, 64)))
            pixels[:, 32:] = pixels[:, 32:] // 4
            Image.fromarray(pixels[:, ::step]).save(tmp_path / "data" / name / f"{seed}.png")
    after = fit(tmp_path / "data", tmp_path / "sides", device="cpu").after
    assert after.accuracy == 1 and after.brier < 0.2


def test_our_dropout_drops_a_twentieth_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = lora._Dropout()(torch.ones(333, 777))
    assert float((dropped == 0).float().mean()) == pytest.approx(0.05, abs=0.003)
    assert float(dropped.mean()) == pytest.approx(1, abs=0.003)


def test_classes_are_shown_against_each_other_in_one_order():
    examples = [Example(None, "?", tuple("abcdefghij"), n % 10) for n in range(40)]
    steps = epoch_of(examples, random.Random(0), is_first=True)
    assert all(sorted(e.answer for e in step) == [0, 1, 2, 3, 4] for step in steps)
    assert len({e.options for step in steps for e in step}) == len(steps) == 8


@pytest.mark.parametrize("threshold", [0.6, 0.999])
def test_a_format_1_profile_of_ui_cases_is_no_less_careful_than_the_default(
    engine, tmp_path, threshold
):
    """Its temperature and its threshold were fitted on the scores of other weights."""
    stored = {"format": 1, "models": {}, "prompt_version": 1, "pixel_budget": 262144, "files": {}}
    stored["mixes"] = {
        "elements": {"weights": {"elements": 1.0}, "temperature": 0.3, "threshold": threshold}
    }
    stored["clues"] = {"ranking": {"exact": 8.0}, "presence": {"exact": 4.8}, "prior": -2.423}
    (tmp_path / "profile.json").write_text(
        json.dumps(stored | {"probe": None, "adapter_reads": None})
    )
    old = Engine(profile=tmp_path, device="cpu")
    old.models.loaded = engine.models.loaded
    task = GroundingTask(screen=read_screen(None, ["Save", "Help"]), instruction="Save")
    [migrated], [default] = old.score([task]), engine.score([task])
    assert migrated.calibration.threshold == max(threshold, default.calibration.threshold)
    assert migrated.calibration.temperature == default.calibration.temperature
