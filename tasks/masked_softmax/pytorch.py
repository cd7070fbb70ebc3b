"""Softmax in fp32 with an additive mask."""

import torch
from torch import Tensor


def solve(x: Tensor, padding: Tensor, M: int, S: int, scale: float) -> Tensor:
    keys = torch.arange(S, device=x.device)
    seen = (keys >= padding.view(-1, 1, 1, 1)) & (keys <= keys[S - M :, None])
    scores = torch.add(torch.where(seen, 0.0, -torch.inf), x, alpha=scale)
    # The softmax of a row with no finite score is NaN.
    return scores.softmax(3).bfloat16().nan_to_num_(0.0)
