"""Two cuBLAS products, with the biases and GELU as their epilogues."""

import torch
import torch.nn.functional as F
from torch import Tensor


def solve(x: Tensor, w1: Tensor, b1: Tensor, w2: Tensor, b2: Tensor) -> Tensor:
    if x.is_cuda:
        hidden = torch._addmm_activation(b1, x, w1.T, use_gelu=True)
    else:
        # On the CPU, that call has the erf form of GELU.
        hidden = F.gelu(F.linear(x, w1, b1), approximate="tanh")
    return F.linear(hidden, w2, b2)
