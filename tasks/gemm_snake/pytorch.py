"""One cuBLAS product with its bias, then Snake in fp32."""

import torch
import torch.nn.functional as F
from torch import Tensor


def solve(a: Tensor, w: Tensor, bias: Tensor, alpha: Tensor) -> Tensor:
    h, alpha = F.linear(a, w, bias), alpha.float()
    return torch.addcdiv(h, (alpha * h).sin_().square_(), alpha).bfloat16()
