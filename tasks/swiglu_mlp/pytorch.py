"""Three cuBLAS products around the SwiGLU activation."""

import torch.nn.functional as F
from torch import Tensor


def solve(x: Tensor, w_gate: Tensor, w_up: Tensor, w_down: Tensor) -> Tensor:
    return F.linear(F.silu(F.linear(x, w_gate)) * F.linear(x, w_up), w_down)
