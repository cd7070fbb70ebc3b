"""PyTorch's argmax, which has the task's rules for ties and NaNs."""

from torch import Tensor


def solve(logits: Tensor) -> Tensor:
    return logits.argmax(1).int()
