"""Finds out whether noise strays: whether it is large in other places each time that it is sampled.

A chaotic network turns a rounding into a large error here and there. However many samples are
taken, an honest answer then errs in a few tiles where none of them did. The samples are honest
answers too, so how often that happens is seen from how often one of them does it to all the others.
"""

import math

import torch

# A sample strays in a tile if its error is this many times that of every other with a gain of 1.
OVER_ITS_LIKE = 2
# It must also exceed those with a larger gain. At a tie they make the same jump, which is no stray.
OVER_THE_AMPLIFIED = 1.1
# One stray error spreads over neighbouring rows and channels.
TILES_FOR_EACH = 8
MOST_TILES = 1 / 16


class Strays:
    """It takes each sample's largest error in each tile."""

    def __init__(self, like: torch.Tensor) -> None:
        self._largest, self._second, self._amplified = (torch.zeros_like(like) for _ in range(3))

    def add_sample(self, peaks: torch.Tensor, gain: int) -> None:
        if gain == 1:
            self._second = self._second.maximum(self._largest.minimum(peaks))
            self._largest = self._largest.maximum(peaks)
        else:
            self._amplified = self._amplified.maximum(peaks)

    def permitted(self, floor: torch.Tensor) -> int:
        """In how many tiles an answer may stray. No tile's noise counts as less than `floor`."""
        limits = (OVER_ITS_LIKE * self._second.maximum(floor)).maximum(
            OVER_THE_AMPLIFIED * self._amplified
        )
        seen = int((self._largest > limits).count_nonzero())
        return min(TILES_FOR_EACH * seen, math.ceil(MOST_TILES * len(limits)))
