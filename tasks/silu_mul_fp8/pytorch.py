"""silu of one half times the other, then a scale for each group."""

import torch
import torch.nn.functional as F
from torch import Tensor


def solve(x: Tensor, M: int, I: int) -> tuple[Tensor, Tensor]:
    y = (F.silu(x[:, :I]) * x[:, I:]).view(M, -1, 128)
    amax = torch.linalg.vector_norm(y, torch.inf, dim=2, dtype=torch.float32)
    scales = (amax / 448).clamp(min=2**-18)
    # No quotient rounds to more than 448, so none needs a clamp.
    return scales, (y / scales[..., None]).to(torch.float8_e4m3fn).view(M, I)
