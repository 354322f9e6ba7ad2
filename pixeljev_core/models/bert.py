"""BERT and XLM-R, spelt out, so that selecting need not wait seconds for transformers to import."""

import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file
from torch import Tensor, nn

Tokens = Sequence[int]

_STORED_AS = {
    "mix": "attention.output.dense",
    "mix_norm": "attention.output.LayerNorm",
    "up": "intermediate.dense",
    "down": "output.dense",
    "down_norm": "output.LayerNorm",
}


def packed(rows: Sequence[Sequence[Tokens]], width: int) -> Tensor:
    """Ids, positions and segments, for rows of texts that stand end to end. Padding is -1."""
    batch = np.zeros((3, len(rows), width), np.int64)
    batch[2] = -1
    for number, texts in enumerate(rows):
        begin = 0
        for segment, tokens in enumerate(texts):
            cells = batch[:, number, begin : begin + len(tokens)]
            cells[0], cells[1], cells[2] = tokens, range(len(tokens)), segment
            begin += len(tokens)
    return torch.from_numpy(batch)


class Layer(nn.Module):
    def __init__(self, width: int, inner: int, heads: int, epsilon: float) -> None:
        super().__init__()
        self.heads = heads
        self.qkv, self.mix = nn.Linear(width, 3 * width), nn.Linear(width, width)
        self.up, self.down = nn.Linear(width, inner), nn.Linear(inner, width)
        self.mix_norm, self.down_norm = nn.LayerNorm(width, epsilon), nn.LayerNorm(width, epsilon)

    def forward(self, states: Tensor, sees: Tensor) -> Tensor:
        query, key, value = (
            self.qkv(states).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        )
        seen = nn.functional.scaled_dot_product_attention(query, key, value, sees)
        states = self.mix_norm(states + self.mix(seen.transpose(1, 2).flatten(2)))
        outputs: Tensor = self.down_norm(states + self.down(nn.functional.gelu(self.up(states))))
        return outputs


class Bert(nn.Module):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        config = json.loads((folder / "config.json").read_text("utf-8"))
        stored, epsilon = load_file(folder / "model.safetensors"), config["layer_norm_eps"]
        self.width: int = config["hidden_size"]
        self.words = stored["embeddings.word_embeddings.weight"]
        """Few of a large vocabulary's rows are ever read, so it stays on disk as it was stored."""
        first = 0 if config["model_type"] == "bert" else config["pad_token_id"] + 1
        positions = stored["embeddings.position_embeddings.weight"][first:]
        self.positions = nn.Parameter(
            positions + stored["embeddings.token_type_embeddings.weight"][0]
        )
        sizes = self.width, config["intermediate_size"], config["num_attention_heads"], epsilon
        with torch.device("meta"):
            self.norm = nn.LayerNorm(self.width, epsilon)
            self.layers = nn.ModuleList(Layer(*sizes) for _ in range(config["num_hidden_layers"]))
        self.load_state_dict(_renamed(stored, len(self.layers)), strict=False, assign=True)
        self.requires_grad_(False)

    def forward(self, batch: Tensor) -> Tensor:
        """The state of each token of a `packed` batch. A text sees only itself."""
        ids, positions, segments = batch
        words = self.words[ids.to(self.words.device)].to(self.positions)
        states: Tensor = self.norm(words + self.positions[positions])
        sees = segments[:, None, :, None] == segments[:, None, None]
        for layer in self.layers:
            states = layer(states, sees)
        return states.float()


def _renamed(stored: dict[str, Tensor], layers: int) -> dict[str, Tensor]:
    found = {}
    for kind in ("weight", "bias"):
        found[f"norm.{kind}"] = stored[f"embeddings.LayerNorm.{kind}"]
        for number in range(layers):
            ours, theirs = f"layers.{number}", f"encoder.layer.{number}"
            parts = [f"{theirs}.attention.self.{part}.{kind}" for part in ("query", "key", "value")]
            found[f"{ours}.qkv.{kind}"] = torch.cat([stored[part] for part in parts])
            for name, stored_as in _STORED_AS.items():
                found[f"{ours}.{name}.{kind}"] = stored[f"{theirs}.{stored_as}.{kind}"]
    return found
