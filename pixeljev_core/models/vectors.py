"""What every encoder gives: unit vectors."""

import numpy as np
import torch
from numpy.typing import NDArray

Vectors = NDArray[np.float32]


def unit_rows(batch: torch.Tensor) -> list[Vectors]:
    """Copies, so that a cached row does not keep its whole batch alive."""
    return [row.copy() for row in torch.nn.functional.normalize(batch.float()).cpu().numpy()]
