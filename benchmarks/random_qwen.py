"""Builds a Qwen3.5 checkpoint with random weights, for where the real one cannot be had."""

from pathlib import Path
from typing import Any

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers

TWO_B: dict[str, dict[str, Any]] = {
    "text_config": {
        "hidden_size": 2048, "intermediate_size": 6144, "num_hidden_layers": 24,
        "num_attention_heads": 8, "num_key_value_heads": 2, "head_dim": 256, "vocab_size": 248_320,
        "linear_num_key_heads": 16, "linear_num_value_heads": 16,
        "linear_key_head_dim": 128, "linear_value_head_dim": 128,
    },
    "vision_config": {
        "depth": 24, "hidden_size": 1024, "intermediate_size": 4096, "num_heads": 16,
        "out_hidden_size": 2048,
    },
}  # fmt: skip
TINY: dict[str, dict[str, Any]] = {
    "text_config": {
        "hidden_size": 64, "intermediate_size": 96, "num_hidden_layers": 4,
        "num_attention_heads": 2, "num_key_value_heads": 1, "head_dim": 256, "vocab_size": 272,
        "linear_num_key_heads": 2, "linear_num_value_heads": 2,
        "linear_key_head_dim": 16, "linear_value_head_dim": 16, "initializer_range": 0.1,
    },
    "vision_config": {
        "depth": 1, "hidden_size": 32, "intermediate_size": 32, "num_heads": 2,
        "out_hidden_size": 64, "initializer_range": 0.1,
    },
}  # fmt: skip

_ROPE = {
    "rope_type": "default", "rope_theta": 10_000_000, "partial_rotary_factor": 0.25,
    "mrope_interleaved": True, "mrope_section": [11, 11, 10],
}  # fmt: skip
_CONTROLS = ["im_start", "im_end", "vision_start", "vision_end", "image_pad", "video_pad"]
# The shape of the 4B model's template, which thinks unless it is told not to.
_TEMPLATE = (
    "{% for message in messages %}<|im_start|>{{ message.role + '\\n' }}"
    "{% for part in message.content %}"
    "{{ '<|vision_start|><|image_pad|><|vision_end|>' if part.type == 'image' else part.text }}"
    "{% endfor %}{{ '<|im_end|>\\n' }}{% endfor %}{{ '<|im_start|>assistant\\n<think>\\n' }}"
    "{% if enable_thinking is false %}{{ '\\n</think>\\n\\n' }}{% endif %}"
)


def configuration(shape: dict[str, dict[str, Any]]) -> Any:
    return transformers.Qwen3_5Config(
        text_config=shape["text_config"] | {"rope_parameters": _ROPE, "eos_token_id": 257},
        vision_config=shape["vision_config"],
        vision_start_token_id=258,
        vision_end_token_id=259,
        image_token_id=260,
        video_token_id=261,
        tie_word_embeddings=True,
    )


def save_random_qwen(folder: Path, shape: dict[str, dict[str, Any]], seed: int = 0) -> Path:
    """Its tokenizer has a token for each byte, which gives the letters their real ids."""
    alphabet = sorted(pre_tokenizers.ByteLevel.alphabet())
    backend = Tokenizer(models.BPE({byte: id for id, byte in enumerate(alphabet)}, []))
    backend.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    backend.decoder = decoders.ByteLevel()
    backend.add_special_tokens([f"<|{name}|>" for name in _CONTROLS])
    backend.add_tokens(["<think>", "</think>"])
    images = transformers.Qwen2VLImageProcessor(
        size={"shortest_edge": 65_536, "longest_edge": 16_777_216},
        patch_size=16,
        image_mean=[0.5] * 3,
        image_std=[0.5] * 3,
    )
    tokenizer = transformers.PreTrainedTokenizerFast(
        tokenizer_object=backend, eos_token="<|im_end|>"
    )
    videos = transformers.Qwen3VLVideoProcessor()
    transformers.Qwen3VLProcessor(images, tokenizer, videos, _TEMPLATE).save_pretrained(folder)

    torch.manual_seed(seed)
    model = transformers.AutoModelForImageTextToText.from_config(configuration(shape))
    for name, weight in model.named_parameters():
        if name.endswith("A_log"):  # With its usual start, a recurrent layer forgets the image.
            weight.data.fill_(-4)
    model.to(torch.bfloat16).save_pretrained(folder)
    return folder
