"""Snake in fp32."""

import torch
from torch import Tensor


def solve(x: Tensor, alpha: Tensor) -> Tensor:
    alpha = alpha.float()[:, None]
    return torch.addcdiv(x, (alpha * x).sin_().square_(), alpha).bfloat16()
