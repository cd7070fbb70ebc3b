"""An addition, then the fused RMS normalisation."""

import torch.nn.functional as F
from torch import Tensor


def solve(x: Tensor, residual: Tensor, w: Tensor, N: int, eps: float) -> tuple[Tensor, Tensor]:
    residual_out = x + residual
    return F.rms_norm(residual_out, (N,), w, eps), residual_out
