"""Finds the elements that have no right value, because roundings alone decide what they are.

Behind a pole such as tan's, a rounding can become an error of any size, so no multiple of the
sampled noise bounds it. Such an element is known by what opposite errors do to it. They move a
smooth result in opposite directions, and one at a tie or a kink in only one. This they move the
same way, and by much of its size or by far more than they move the others.
"""

import torch

from module_reference.draws import CHUNK
from module_reference.typical import median_of_nonzero

# A move counts if it exceeds this share of the element's size, and of a typical element's.
LEAST_MOVE = 1 / 4
# An added term can make any size, so it also counts at this many times the typical move's share.
OVER_THE_TYPICAL = 16
# With more, the typical element is itself lost in the noise, and is no measure.
MOST_ELEMENTS = 1 / 2
SIZES_SAMPLED = 2**16


class Undetermined:
    """It takes samples in pairs, of which the second has the opposite errors of the first."""

    def __init__(self, exact: torch.Tensor) -> None:
        self._exact = exact
        self._some = slice(None, None, len(exact) // SIZES_SAMPLED | 1)
        self._typical = median_of_nonzero(exact[self._some].abs())
        self._moves = torch.zeros_like(exact, dtype=torch.int8)
        self._found = torch.zeros_like(exact, dtype=torch.bool)

    def add_sample(self, noisy: torch.Tensor, is_second: bool) -> None:
        some = self._exact[self._some]
        shares = (noisy[self._some] - some).abs_() / some.abs().maximum(self._typical)
        least = (median_of_nonzero(shares) * OVER_THE_TYPICAL).nan_to_num_(1).clamp_(max=LEAST_MOVE)
        chunks = (torch.split(one, CHUNK) for one in (noisy, self._exact, self._moves, self._found))
        for values, exact, before, found in zip(*chunks, strict=True):
            errors = values - exact
            is_far = errors.abs() > exact.abs().maximum(self._typical).mul_(least)
            moves = errors.sign_().to(torch.int8).mul_(is_far)
            if is_second:
                found |= moves * before > 0
            else:
                before.copy_(moves)

    def marks(self) -> torch.Tensor | None:
        count = sum(int(one.count_nonzero()) for one in torch.split(self._found, CHUNK))
        return self._found if 0 < count <= MOST_ELEMENTS * len(self._found) else None
