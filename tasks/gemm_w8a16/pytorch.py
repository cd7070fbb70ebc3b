"""Widens the weights to bf16 for one cuBLAS product, then scales its result."""

import torch.nn.functional as F
from torch import Tensor


def solve(a: Tensor, w: Tensor, w_scale: Tensor) -> Tensor:
    return F.linear(a, w.bfloat16()) * w_scale
