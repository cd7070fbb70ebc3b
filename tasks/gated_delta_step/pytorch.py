"""Batched fp32 products around an update of the state in place."""

import torch
from torch import Tensor


def normalise(x: Tensor) -> Tensor:
    """Returns row vectors, [B, HK, 1, 1, DK]."""
    x = x.float()[:, :, None, None]
    return x * (x.square().sum(-1, keepdim=True) + 1e-6).rsqrt()


def solve(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    g: Tensor,
    beta: Tensor,
    state: Tensor,
    B: int,
    HK: int,
    DK: int,
    DV: int,
) -> Tensor:
    qn, kn = normalise(q) * DK**-0.5, normalise(k)
    state.mul_(g.exp()[..., None, None])
    grouped = state.view(B, HK, -1, DK, DV)
    delta = beta.view(B, HK, -1, 1, 1) * (v.view(B, HK, -1, 1, DV) - kn @ grouped)
    grouped.addcmul_(kn.mT, delta)
    return torch.matmul(qn, grouped).view_as(v).bfloat16()
