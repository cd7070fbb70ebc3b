"""One grouped product, which reads the offsets on the device."""

import torch.nn.functional as F
from torch import Tensor


def solve(a: Tensor, w: Tensor, offsets: Tensor) -> Tensor:
    return F.grouped_mm(a, w.mT, offs=offsets[1:])
