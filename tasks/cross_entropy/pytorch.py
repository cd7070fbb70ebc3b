"""PyTorch's cross entropy, on logits widened to fp32."""

import torch.nn.functional as F
from torch import Tensor


def solve(logits: Tensor, labels: Tensor) -> Tensor:
    return F.cross_entropy(logits.float(), labels.long(), ignore_index=-100, reduction="none")
