import numpy as np
import pytest
import torch
from PIL import Image, ImageDraw
from transformers import AutoModel

from pixeljev_core import PixelJevError
from pixeljev_core.models.bert import Bert, packed
from pixeljev_core.models.hub import Pin
from pixeljev_core.models.icons.preprocessing import icon_image
from pixeljev_core.models.registry import ModelRegistry
from pixeljev_core.models.sentences import read_tokenizer


@pytest.mark.parametrize("role", ["english", "matcher"])
@torch.inference_mode()
def test_texts_end_to_end_get_the_states_that_transformers_gives_each(engine, role):
    folder = engine.models.locate(role).folder
    texts = [
        read_tokenizer(folder).encode(text).ids for text in ("Save a copy", "Übersicht öffnen")
    ]
    [ours], plain = Bert(folder)(packed([texts], 24)), AutoModel.from_pretrained(folder)
    theirs = torch.cat([plain(torch.tensor([ids]))[0][0] for ids in texts])
    torch.testing.assert_close(ours[: len(theirs)], theirs, atol=1e-4, rtol=0)


def test_a_damaged_encoder_is_a_clear_error(engine, tmp_path):
    config = engine.models.locate("english").folder / "config.json"
    (tmp_path / "config.json").write_bytes(config.read_bytes())
    (tmp_path / "model.safetensors").write_bytes(b"half a download")
    with pytest.raises(PixelJevError, match="could not load"):
        ModelRegistry({"english": Pin(str(tmp_path))}, "cpu").sentences.embed(["a"])


@pytest.mark.parametrize("has_icon", [True, False])
def test_an_icon_before_a_label_is_named_and_a_first_word_is_not(engine, has_icon):
    image = Image.new("RGB", (170, 36), "white")
    pen = ImageDraw.Draw(image)
    pen.text((40, 9), "Another member", "black", font_size=15)
    if has_icon:
        pen.line([(10, 18), (26, 18)], "black", 2)
        pen.line([(18, 10), (18, 26)], "black", 2)
    icon, is_alone = icon_image(np.asarray(image), has_words=True)
    assert (icon is not None, is_alone) == (has_icon, False)
    if has_icon:
        [(_, names)] = engine.models.icons.name([icon])
        assert names[0][0] in ("plus", "add")
