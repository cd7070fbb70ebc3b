"""Scales from the exponent's bits, and codes by rounding. Every step is exact in bf16."""

import torch
from torch import Tensor


def encode(sizes: Tensor, x: Tensor) -> Tensor:
    """Packs the E2M1 codes of `sizes`, with the signs of `x`."""
    # The sizes are 0.5 apart up to 2, 1 apart up to 4, and 2 apart from there. The index is
    # concave in the size, so it is the least of three lines. round() takes ties to even.
    index = torch.minimum((sizes * 2).round(), sizes.round() + 2)
    index = torch.minimum(index, (sizes * 0.5).round() + 4).clamp(max=7)
    codes = torch.add(index.to(torch.uint8), x.signbit(), alpha=8)
    return torch.add(codes[:, 0::2], codes[:, 1::2], alpha=16)


def solve(x: Tensor, M: int, K: int) -> tuple[Tensor, Tensor]:
    sizes = x.abs().view(M, -1, 32)
    scales = ((sizes.amax(2).view(torch.int16) >> 7) - 2).clamp(min=0)
    reciprocals = ((254 - scales) << 7).view(torch.bfloat16)
    return encode((sizes * reciprocals[..., None]).view(M, K), x), scales.to(torch.uint8)
