"""histc, which unlike bincount never waits for the GPU."""

import torch
from torch import Tensor


def solve(keys: Tensor, bins: int) -> Tensor:
    if keys.is_cuda:
        return torch.histc(keys, bins, min=0, max=bins)
    # On the CPU, histc takes no integers.
    return torch.bincount(keys, minlength=bins).int()
