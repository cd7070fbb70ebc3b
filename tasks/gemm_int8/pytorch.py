"""One int8 product, then the scales in fp32."""

import torch
import torch.nn.functional as F
from torch import Tensor


def solve(a: Tensor, w: Tensor, a_scale: Tensor, w_scale: Tensor, M: int) -> Tensor:
    if M % 32:
        # On CUDA, _int_mm needs more than 16 rows, and cuBLAS lacks kernels for some odd counts.
        a = F.pad(a, (0, 0, 0, -M % 32))
    sums = torch._int_mm(a, w.T)[:M]
    return (sums * (a_scale[:, None] * w_scale)).bfloat16()
