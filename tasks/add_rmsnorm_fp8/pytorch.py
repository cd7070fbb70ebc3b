"""An addition, the fused RMS normalisation, then a scale for each row."""

import torch
import torch.nn.functional as F
from torch import Tensor


def solve(
    x: Tensor, residual: Tensor, w: Tensor, N: int, eps: float
) -> tuple[Tensor, Tensor, Tensor]:
    residual_out = x + residual
    y = F.rms_norm(residual_out, (N,), w, eps)
    amax = torch.linalg.vector_norm(y, torch.inf, dim=1, dtype=torch.float32)
    scale = (amax / 448).clamp(min=2**-18)
    # No quotient rounds to more than 448, so none needs a clamp.
    return scale, (y / scale[:, None]).to(torch.float8_e4m3fn), residual_out
