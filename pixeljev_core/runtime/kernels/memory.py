"""Gives back to Linux the memory of weights that have been replaced, which it would else keep."""

import ctypes
import mmap
import sys

from torch import Tensor


def discard(weight: Tensor) -> None:
    """Its values are lost. A mapped file's pages would stay for as long as any other tensor's."""
    if sys.platform == "linux" and weight.is_cpu:
        start = -(-weight.data_ptr() // mmap.PAGESIZE) * mmap.PAGESIZE
        pages = max(0, weight.data_ptr() + weight.nbytes - start) // mmap.PAGESIZE
        ctypes.CDLL(None).madvise(
            ctypes.c_void_p(start), ctypes.c_size_t(pages * mmap.PAGESIZE), mmap.MADV_DONTNEED
        )


def trim() -> None:
    """Free the gaps that a conversion's temporary tensors left in the heap."""
    if sys.platform == "linux":
        ctypes.CDLL(None).malloc_trim(0)
