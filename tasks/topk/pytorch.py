"""PyTorch's topk over masked rows, sorted so that the masked places come last."""

import torch
from torch import Tensor


def solve(scores: Tensor, lengths: Tensor, N: int, k: int) -> Tensor:
    # A mask of -inf would tie with real scores. NaN ranks above +inf, so among the smallest of the
    # negated scores it loses to all of them.
    past = torch.arange(N, dtype=torch.int32, device=scores.device) >= lengths[:, None]
    indices = scores.neg().masked_fill_(past, torch.nan).topk(k, largest=False).indices.int()
    return indices.masked_fill_(indices >= lengths[:, None], -1)
