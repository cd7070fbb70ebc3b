"""The fused layer norm, then two cuBLAS products with the biases and GELU as their epilogues."""

import torch
import torch.nn.functional as F
from torch import Tensor


def solve(
    x: Tensor,
    norm_weight: Tensor,
    norm_bias: Tensor,
    w1: Tensor,
    b1: Tensor,
    w2: Tensor,
    b2: Tensor,
    H: int,
    eps: float,
) -> Tensor:
    z = F.layer_norm(x, (H,), norm_weight, norm_bias, eps).flatten(1)
    # GELU has its tanh form on CUDA and its erf form on the CPU. The task permits both.
    return F.linear(torch._addmm_activation(b1, z, w1.T, use_gelu=True), w2, b2)
