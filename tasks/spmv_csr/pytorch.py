"""PyTorch's sparse CSR product, which calls cuSPARSE."""

import torch
from torch import Tensor


def solve(starts: Tensor, columns: Tensor, values: Tensor, x: Tensor, R: int, C: int) -> Tensor:
    # PyTorch's invariants ask for sorted, distinct columns, which the product does not need.
    matrix = torch.sparse_csr_tensor(starts, columns, values, (R, C), check_invariants=False)
    return torch.mv(matrix, x)
