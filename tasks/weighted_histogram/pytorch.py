"""A scattered addition, since bincount waits for the GPU."""

import math

from torch import Tensor


def solve(keys: Tensor, weights: Tensor, n: int, bins: int) -> Tensor:
    # Several copies of each bin keep the atomic additions from queueing at a few addresses.
    copies = math.gcd(n, 256)
    sums = weights.new_zeros(bins, copies)
    return sums.scatter_add_(0, keys.view(-1, copies), weights.view(-1, copies)).sum(1)
