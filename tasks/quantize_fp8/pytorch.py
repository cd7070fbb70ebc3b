"""The largest size in each group, and two true divisions."""

import torch
from torch import Tensor


def solve(x: Tensor, M: int, K: int) -> tuple[Tensor, Tensor]:
    groups = x.view(M, -1, 128)
    amax = torch.linalg.vector_norm(groups, torch.inf, dim=2, dtype=torch.float32).double()
    # On CUDA, a division by a constant is a product with its reciprocal. In fp64 that still rounds
    # to the right fp32 quotient.
    scales = (amax.clamp(min=2**-13) / 448).float()
    # No quotient rounds to more than 448, so none needs a clamp.
    return (groups / scales[..., None]).to(torch.float8_e4m3fn).view(M, K), scales
