"""The fused RMS normalisation, times silu."""

import torch.nn.functional as F
from torch import Tensor


def solve(x: Tensor, z: Tensor, w: Tensor, eps: float) -> Tensor:
    return F.rms_norm(x, (128,), w, eps) * F.silu(z)
