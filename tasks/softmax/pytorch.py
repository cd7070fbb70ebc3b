"""PyTorch's softmax, which computes in fp32."""

from torch import Tensor


def solve(x: Tensor) -> Tensor:
    return x.softmax(1)
