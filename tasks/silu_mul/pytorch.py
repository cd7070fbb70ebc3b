"""silu of one half, times the other."""

import torch.nn.functional as F
from torch import Tensor


def solve(x: Tensor, I: int) -> Tensor:
    return F.silu(x[:, :I]) * x[:, I:]
