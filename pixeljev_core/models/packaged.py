"""Weights that ship in the package. Each file has a card beside it that says how it was made."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import safetensors.numpy
from numpy.typing import NDArray

WEIGHTS = Path(__file__).with_name("weights")


@dataclass(frozen=True)
class Weights:
    tensors: dict[str, NDArray[np.float32]]
    revision: str


def read_weights(name: str, folder: Path = WEIGHTS) -> Weights:
    data = (folder / f"{name}.safetensors").read_bytes()
    tensors = {key: value.astype(np.float32) for key, value in safetensors.numpy.load(data).items()}
    return Weights(tensors, hashlib.sha256(data).hexdigest()[:12])
