"""argmax, and a running product that finds the first mismatch."""

import torch
from torch import Tensor


def solve(logits: Tensor, draft: Tensor, K: int) -> tuple[Tensor, Tensor]:
    best = logits.argmax(2).int()
    accepted = (draft == best[:, :K]).cumprod(1, dtype=torch.int32).sum(1, dtype=torch.int32)
    rejected = torch.arange(K + 1, device=logits.device) > accepted[:, None]
    return best.masked_fill_(rejected, -1), accepted
