"""Converts the activations, then one FP8 product with a scale for each row and column."""

import torch
import torch.nn.functional as F
from torch import Tensor


def solve(a: Tensor, w: Tensor, a_scale: Tensor, w_scale: Tensor, M: int) -> Tensor:
    # The conversion does not saturate by itself.
    a8 = (a / a_scale).clamp_(-448, 448).to(torch.float8_e4m3fn)
    if not a.is_cuda:
        return (F.linear(a8.float(), w.float()) * a_scale * w_scale).bfloat16()
    return torch._scaled_mm(
        a8, w.T, a_scale.repeat(M, 1), w_scale[None], out_dtype=torch.bfloat16, use_fast_accum=True
    )
