"""Scales by true divisions in fp32, and codes by rounding."""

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


def solve(x: Tensor, global_scale: Tensor, M: int, K: int) -> tuple[Tensor, Tensor]:
    sizes = x.abs().view(M, -1, 16)
    # On CUDA, a division by a constant is a product with its reciprocal. In fp64 that still rounds
    # to the right fp32 quotient.
    wanted = ((sizes.amax(2) * global_scale).double() / 6).float()
    # The conversion does not saturate by itself.
    scales = wanted.clamp(max=448).to(torch.float8_e4m3fn)
    rounded = scales.float()
    factors = (global_scale / rounded).masked_fill_(rounded == 0, 0.0)
    return encode((sizes * factors[..., None]).view(M, K), x), scales
