"""A gather and a weighted sum in fp32. embedding_bag would need the weights in bf16."""

import torch.nn.functional as F
from torch import Tensor


def solve(expert_out: Tensor, rows: Tensor, weights: Tensor, shared: Tensor) -> Tensor:
    gathered = F.embedding(rows.clamp(min=0), expert_out)
    weights = weights.masked_fill(rows < 0, 0.0)
    return (gathered * weights[..., None]).sum(1).bfloat16() + shared
