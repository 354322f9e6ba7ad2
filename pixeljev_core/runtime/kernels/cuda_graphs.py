"""On a GPU, launching a model's kernels takes longer than running them. A graph launches once."""

import logging
from collections.abc import Callable, Hashable
from typing import Any

import torch
from cachetools import LRUCache
from torch import Tensor

from pixeljev_core.runtime.cancellation import cancelled_when

Function = Callable[..., Tensor]

_MOST_GRAPHS = 64


class Graphed:
    """A function of tensors, replayed from one CUDA graph for each set of shapes."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self._replays: LRUCache[Hashable, Function] = LRUCache(_MOST_GRAPHS)
        self._memory: Any = None

    def __call__(self, *inputs: Tensor) -> Tensor:
        if not self.applies_to(inputs[0]):
            return self.function(*inputs)
        shapes = tuple(tensor.shape for tensor in inputs)
        if shapes not in self._replays:
            self._replays[shapes] = self._checked(inputs)
        return self._replays[shapes](*inputs)

    @staticmethod
    def applies_to(tensor: Tensor) -> bool:
        return tensor.is_cuda

    def record(self, slots: list[Tensor]) -> Callable[[], Tensor]:
        """Returns what runs the function again on whatever is then in `slots`."""
        with torch.cuda.device(slots[0].device):
            graph, stream = torch.cuda.CUDAGraph(), torch.cuda.Stream()
            self._memory = self._memory or torch.cuda.graph_pool_handle()
            stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(stream):  # Libraries set themselves up on a stream's first use.
                self.function(*slots)
            with torch.cuda.graph(graph, self._memory, stream, "thread_local"):
                output = self.function(*slots)

        def rerun() -> Tensor:
            graph.replay()
            return output.clone()  # The graphs share their memory.

        return rerun

    def _checked(self, inputs: tuple[Tensor, ...]) -> Function:
        """A graph serves only once it has matched the function, on other values than it saw."""
        expected, slots = self.function(*inputs), [torch.zeros_like(tensor) for tensor in inputs]

        def replay(*values: Tensor) -> Tensor:
            for slot, value in zip(slots, values, strict=True):
                slot.copy_(value)
            return rerun()

        try:
            with cancelled_when(lambda: False):
                rerun = self.record(slots)
            torch.testing.assert_close(replay(*inputs), expected)
        except (RuntimeError, AssertionError) as error:
            logging.getLogger(__name__).warning("running without a CUDA graph: %s", error)
            return self.function
        return replay
