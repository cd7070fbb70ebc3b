"""One cuBLAS product that accumulates onto the residual."""

import torch
from torch import Tensor


def solve(a: Tensor, w: Tensor, residual: Tensor) -> Tensor:
    return torch.addmm(residual, a, w.T)
