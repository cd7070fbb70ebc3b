"""RMS normalisation by PyTorch's fused call."""

import torch.nn.functional as F
from torch import Tensor


def solve(x: Tensor, w: Tensor, N: int, eps: float) -> Tensor:
    return F.rms_norm(x, (N,), w, eps)
