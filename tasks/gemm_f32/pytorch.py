"""One cuBLAS product. The runner turns TF32 off."""

import torch.nn.functional as F
from torch import Tensor


def solve(a: Tensor, w: Tensor) -> Tensor:
    return F.linear(a, w)
