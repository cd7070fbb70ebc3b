"""The noise of each element of a small output, which no neighbour's can widen.

A sample that hits a pole such as tan's makes a whole tile's noise as large as its values. Among
many tiles the others still tell right from wrong. Among few, that may happen to all of them.
"""

import math

import torch

from module_reference.roundings import FP32
from module_reference.typical import noise_floor

MOST_ELEMENTS = 2**16
# An element is off if it errs by this many times its own noise. That is more than a tile allows,
# since one element's few samples may all be small by chance.
LIMIT = 16
# A result is wrong if more than this share of its elements is off.
MOST_OFF = 1 / 4


class ElementNoise:
    """`least` is each element's own rounding, and `peaks` the largest size in its tile."""

    def __init__(self, least: torch.Tensor, peaks: torch.Tensor) -> None:
        # An element may err by what fp32 cannot see beside its neighbours, as if it is flushed.
        self._least = least + FP32 * peaks
        self._sampled = torch.zeros_like(least)
        self.tolerances = LIMIT * self._least

    def add_sample(self, sizes: torch.Tensor) -> None:
        self._sampled = self._sampled.maximum(sizes)
        self.tolerances = LIMIT * self._sampled.maximum(noise_floor(self._sampled, self._least))

    def share_of(self, errors: torch.Tensor) -> float:
        """Above 1 if too many elements are off."""
        permitted = math.floor(MOST_OFF * len(errors))
        return float((errors / self.tolerances).topk(permitted + 1, sorted=False).values.min())
