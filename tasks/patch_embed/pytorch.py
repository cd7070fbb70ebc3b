"""One cuBLAS product with its bias, plus a weighted embedding bag."""

import torch.nn.functional as F
from torch import Tensor


def solve(
    patches: Tensor, w: Tensor, bias: Tensor, table: Tensor, corners: Tensor, blend: Tensor
) -> Tensor:
    # The table must have the type of blend, which stays in fp32.
    position = F.embedding_bag(corners, table.float(), mode="sum", per_sample_weights=blend)
    return F.linear(patches, w, bias) + position.bfloat16()
