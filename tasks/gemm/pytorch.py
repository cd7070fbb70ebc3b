"""One cuBLAS product."""

import torch.nn.functional as F
from torch import Tensor


def solve(a: Tensor, w: Tensor) -> Tensor:
    return F.linear(a, w)
