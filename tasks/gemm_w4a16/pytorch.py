"""Expands the weights to bf16, then one cuBLAS product.

_weight_int4pack_mm needs another layout, and rounds each group's offset to bf16 as well.
"""

import torch
import torch.nn.functional as F
from torch import Tensor


def solve(a: Tensor, w: Tensor, scales: Tensor, zeros: Tensor, N: int, K: int) -> Tensor:
    codes = torch.stack((w & 15, w >> 4), dim=2).view(torch.int8).view(N, -1, 128)
    weight = (codes - zeros.view(torch.int8)[..., None]) * scales[..., None]
    return F.linear(a, weight.view(N, K))
