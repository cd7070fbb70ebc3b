"""One cuBLAS product, then silu of one half times the other."""

import torch.nn.functional as F
from torch import Tensor


def solve(x: Tensor, w: Tensor) -> Tensor:
    gate, up = F.linear(x, w).chunk(2, dim=1)
    return F.silu(gate) * up
