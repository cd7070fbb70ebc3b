"""The fused RMS normalisation and three cuBLAS products, the last onto the residual."""

import torch
import torch.nn.functional as F
from torch import Tensor


def solve(
    x: Tensor, norm_weight: Tensor, w_gate: Tensor, w_up: Tensor, w_down: Tensor, H: int, eps: float
) -> Tensor:
    normed = F.rms_norm(x, (H,), norm_weight, eps)
    hidden = F.silu(F.linear(normed, w_gate)) * F.linear(normed, w_up)
    return torch.addmm(x, hidden, w_down.T)
