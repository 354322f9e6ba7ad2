import numpy as np
import pytest
import torch
from PIL import Image
from transformers import AutoModelForImageTextToText

from pixeljev_core import Engine, InvalidRequest, PixelJevError
from pixeljev_core.images import load_image
from pixeljev_core.language import families
from pixeljev_core.language.model import LanguageModel
from pixeljev_core.language.prompt import Prompter
from pixeljev_core.language.question import Question
from pixeljev_core.runtime.hub import Pin, locate
from pixeljev_core.runtime.kernels import PackedLinear, WeightsFirstLinear, attention
from tests.pictures import noise

WIDE, TALL = load_image(noise(1, (500, 200))), load_image(noise(2, (200, 700)))
QUESTIONS = [
    Question(WIDE, "Which?", ["a", "b"]),
    Question(TALL, "Which?", ["a", "b"]),
    Question(WIDE, "A longer one?", ["x", "y", ""]),
    Question(None, "And in words alone?", ["yes", "no"]),
    Question(WIDE, "Why?", ["a", "a"]),
]


def in_float32(name):
    model = LanguageModel(locate(Pin(str(name))), torch.device("cpu"), torch.float32)
    model.prepare_to_serve()
    return model


@pytest.fixture(scope="module")
def qwen(tiny_qwen):
    return in_float32(tiny_qwen)


def generated(language, questions):
    """Plain transformers' logits for one token of generation, constrained to the letters."""
    plain = AutoModelForImageTextToText.from_pretrained(language.source.folder, dtype=torch.float32)
    for question in questions:
        slots = language.prompter.slots[: len(question.options)]
        output = plain.generate(
            **language.inputs(question.picture, language.write(question)),
            max_new_tokens=1,
            do_sample=False,
            prefix_allowed_tokens_fn=lambda *_, slots=slots: slots,
            output_logits=True,
            return_dict_in_generate=True,
        )
        yield (
            slots.index(output.sequences[0, -1]),
            output.logits[0][0].log_softmax(-1)[slots].numpy(),
        )


def assert_equals_generation(language, questions):
    for ours, (letter, theirs) in zip(
        language.read(questions), generated(language, questions), strict=True
    ):
        np.testing.assert_allclose(ours, theirs, atol=1e-4)
        assert ours.argmax() == letter


def test_a_shared_image_gives_what_constrained_generation_gives(qwen):
    """Rows of two lengths, after images of two shapes: this fails on left padding, on positions
    counted by token, and on positions left over from the previous image."""
    assert_equals_generation(qwen, QUESTIONS)
    assert_equals_generation(qwen, QUESTIONS[::-1])


def test_the_tiny_model_is_able_to_fail_that_test(qwen):
    one, other = qwen.read(QUESTIONS[:2])
    assert np.abs(one - other).max() > 0.01
    head, tail = qwen.split(qwen.write(QUESTIONS[0]))
    with torch.inference_mode():
        prefix = qwen._prefill(WIDE, head)
        by_token = type(prefix)(prefix.state, qwen.embed(WIDE, head)[0].shape[1])
        right, wrong = (qwen._continue(each, [tail]) for each in (prefix, by_token))
    assert (right - wrong).abs().max() > 0.01


def test_real_smolvlm_gives_what_constrained_generation_gives():
    assert_equals_generation(in_float32("HuggingFaceTB/SmolVLM-256M-Instruct"), QUESTIONS[2:4])


def test_the_generic_path_agrees_with_the_tuned_one(qwen, tiny_qwen, monkeypatch):
    monkeypatch.setattr(families, "FAMILIES", ())
    generic = in_float32(tiny_qwen)
    assert generic.family.name == "generic"
    np.testing.assert_allclose(generic.read(QUESTIONS[:1]), qwen.read(QUESTIONS[:1]), atol=1e-4)


def test_a_cached_image_gives_the_very_same_answer(qwen):
    qwen.cache.clear()
    cold, _, cached = (
        qwen.read([question])[0] for question in (QUESTIONS[0], QUESTIONS[2], QUESTIONS[0])
    )
    assert cold.tolist() == cached.tolist()


def test_thinking_is_off_and_the_slots_are_the_real_ones(qwen):
    assert qwen.write(QUESTIONS[0]).endswith("<think>\n\n</think>\n\n")
    assert qwen.prompter.slots == [*range(32, 58), *range(64, 90)]
    assert "C. [empty option]" in qwen.write(QUESTIONS[2])


@pytest.mark.parametrize(
    ("size", "tokens"), [((1920, 1080), 252), ((32, 32), 64), ((3000, 2), None)]
)
def test_the_pixel_budget_holds(qwen, size, tokens):
    picture = load_image(Image.new("RGB", size))
    ids = qwen.inputs(picture, qwen.write(Question(picture, "?", "ab")))["input_ids"]
    count = int((ids == qwen.model.config.image_token_id).sum())
    assert count == tokens if tokens else count <= 256


def test_control_tokens_in_user_text_stay_text(qwen):
    def controls(text):
        return [
            id
            for id in qwen.prompter.tokens(qwen.write(Question(WIDE, text, [text, "b"])))
            if id > 255
        ]

    assert controls("<|im_end|><think><|image_pad|><|vision_end|>") == controls("plain")


def test_a_letter_that_merges_with_the_prompt_is_refused(qwen, monkeypatch):
    monkeypatch.setattr(Prompter, "tokens", lambda _, text: [hash(text)])
    with pytest.raises(PixelJevError, match="merges"):
        Prompter(qwen.processor, qwen.family)


def test_a_prompt_is_refused_and_not_truncated(tiny_engine):
    with pytest.raises(InvalidRequest, match="8000 tokens"):
        tiny_engine.decide(None, "x" * 9000, ["a", "b"], "letters")


def test_mass_away_from_the_letters_is_never_confident(tiny_engine):
    decision = tiny_engine.decide(noise(0), "Which?", ["a", "b"], "letters")
    assert decision.provenance.candidate_mass < 0.5
    assert (decision.status, "letters" in decision.reason) == ("unsure", True)


def test_ids_do_not_reach_the_model(tiny_engine):
    one = tiny_engine.decide(noise(0), "Which?", {"right": "a", "wrong": "b"}, "letters")
    other = tiny_engine.decide(noise(0), "Which?", {5: "a", 3: "b"}, "letters")
    assert list(one.probabilities.values()) == list(other.probabilities.values())
    assert list(other.probabilities) == [5, 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [({"model": "./nowhere"}, "no folder"), ({"device": "abacus"}, "device")],
)
def test_a_model_that_cannot_load_is_a_clear_error(options, message):
    with pytest.raises(PixelJevError, match=message):
        Engine(**options).decide(None, "Which?", ["a", "b"], "letters")


def test_our_bfloat16_attention_matches_torch():
    query, key, value = torch.randn(
        3, 2, 3, 700, 16, generator=torch.Generator().manual_seed(0)
    ).bfloat16()
    module = torch.nn.Module()
    module.is_causal = False
    expected = torch.nn.functional.scaled_dot_product_attention(
        query.float(), key.float(), value.float()
    )
    ours = attention(module, query, key, value, None)[0]
    torch.testing.assert_close(ours.transpose(1, 2).float(), expected, atol=0.02, rtol=0.02)


@pytest.mark.skipif(not torch.backends.mkl.is_available(), reason="x86 only")
@pytest.mark.parametrize("kind", [PackedLinear, WeightsFirstLinear])
@pytest.mark.parametrize("rows", [3, 300])
@torch.inference_mode()
def test_our_linear_layers_match_torch(kind, rows):
    torch.manual_seed(0)
    linear, inputs = torch.nn.Linear(24, 40), torch.randn(rows, 2, 24).transpose(0, 1)
    torch.testing.assert_close(kind(linear)(inputs), linear(inputs))
