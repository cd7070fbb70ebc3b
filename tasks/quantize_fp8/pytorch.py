"""The largest size in each group, and two true divisions."""

import torch
from torch import Tensor


def solve(x: Tensor, M: int, K: int) -> tuple[Tensor, Tensor]:
    groups = x.view(M, -1, 128)
    amax = torch.linalg.vector_norm(groups, torch.inf, dim=2, dtype=torch.float32)
    # On CUDA, a division by a Python number is a product with its reciprocal.
    scales = amax.clamp(min=2**-13) / amax.new_full((1,), 448)
    # No quotient rounds to more than 448, so none needs a clamp.
    return (groups / scales[..., None]).to(torch.float8_e4m3fn).view(M, K), scales
