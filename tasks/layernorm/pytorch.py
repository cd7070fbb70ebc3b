"""Layer normalisation by PyTorch's fused call."""

import torch.nn.functional as F
from torch import Tensor


def solve(x: Tensor, w: Tensor, bias: Tensor, N: int, eps: float) -> Tensor:
    return F.layer_norm(x, (N,), w, bias, eps)
