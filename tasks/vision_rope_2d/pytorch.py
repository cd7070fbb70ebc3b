"""The angles and the rotation in fp32."""

import torch
from torch import Tensor


def rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """cos and sin are fp32, so the products are too."""
    low, high = x.chunk(2, dim=2)
    halves = torch.addcmul(low * cos, high, sin, value=-1), torch.addcmul(high * cos, low, sin)
    return torch.cat(halves, dim=2).bfloat16()


def solve(
    q: Tensor, k: Tensor, coordinates: Tensor, frequencies: Tensor, M: int
) -> tuple[Tensor, Tensor]:
    angles = (coordinates[..., None] * frequencies).view(M, 1, 36)
    cos, sin = angles.cos(), angles.sin()
    return rotate(q, cos, sin), rotate(k, cos, sin)
