"""The rotation in fp32, and an indexed write to each cache."""

import torch
from torch import Tensor


def rotate(x: Tensor, cos: Tensor, sin: Tensor) -> Tensor:
    """cos and sin are fp32, so the products are too."""
    low, high = x.chunk(2, dim=2)
    halves = torch.addcmul(low * cos, high, sin, value=-1), torch.addcmul(high * cos, low, sin)
    return torch.cat(halves, dim=2).bfloat16()


def solve(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    cos_sin: Tensor,
    positions: Tensor,
    slots: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    M: int,
    page_size: int,
) -> Tensor:
    cos, sin = cos_sin.index_select(0, positions)[:, None].chunk(2, dim=2)
    # Leaving tokens out would wait for the GPU. So a token with no slot repeats the write of one
    # that has a slot, and if none has, all write back what slot 0 holds.
    last_slot, last_token = slots.max(0)
    tokens = torch.where(slots >= 0, torch.arange(M, device=q.device), last_token)
    targets = slots[tokens].clamp(min=0).long()
    page, at = targets // page_size, targets % page_size
    for cache, new in (k_cache, rotate(k, cos, sin)), (v_cache, v):
        cache[page, :, at] = torch.where(last_slot >= 0, new[tokens], cache[0, :, 0])
    return rotate(q, cos, sin)
