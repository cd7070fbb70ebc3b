"""The fused RMS normalisation, then cuBLAS products."""

import torch
import torch.nn.functional as F
from torch import Tensor


def solve(
    x: Tensor, norm_weight: Tensor, w: Tensor, M: int, NQ: int, NKV: int, K: int, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    h = F.rms_norm(x, (K,), norm_weight, eps)
    if M < 1024:
        q, k, v = torch.split(F.linear(h, w), [NQ, NKV, NKV], dim=1)
    else:
        # Each of three products fills the GPU, and their results need no copy to be dense.
        q, k, v = (F.linear(h, part) for part in torch.split(w, [NQ, NKV, NKV]))
    return q, k, v
