"""The fused RMS normalisation, then the rotation in fp32."""

import torch
import torch.nn.functional as F
from torch import Tensor


def rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """cos and sin are fp32, so the products are too."""
    low, high = x.chunk(2, dim=2)
    halves = torch.addcmul(low * cos, high, sin, value=-1), torch.addcmul(high * cos, low, sin)
    return torch.cat(halves, dim=2).bfloat16()


def solve(
    q: Tensor,
    k: Tensor,
    q_weight: Tensor,
    k_weight: Tensor,
    cos_sin: Tensor,
    positions: Tensor,
    eps: float,
) -> tuple[Tensor, Tensor]:
    cos, sin = cos_sin.index_select(0, positions)[:, None].chunk(2, dim=2)
    q, k = F.rms_norm(q, (128,), q_weight, eps), F.rms_norm(k, (128,), k_weight, eps)
    return rotate(q, cos, sin), rotate(k, cos, sin)
