"""One cuBLAS product with the bias and GELU as its epilogue."""

import torch
import torch.nn.functional as F
from torch import Tensor


def solve(a: Tensor, w: Tensor, bias: Tensor) -> Tensor:
    if a.is_cuda:
        return torch._addmm_activation(bias, a, w.T, use_gelu=True)
    # On the CPU, that call has the erf form of GELU.
    return F.gelu(F.linear(a, w, bias), approximate="tanh")
