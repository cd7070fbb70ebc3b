"""Explicit fp32 scores for blocks of queries, since no fused eager call has a soft cap."""

import torch
from torch import Tensor

BLOCK = 256


def product(a: Tensor, b: Tensor) -> Tensor:
    return torch.bmm(a, b, out_dtype=torch.float32) if a.is_cuda else a.float() @ b.float()


def solve(q: Tensor, k: Tensor, v: Tensor, M: int, S: int, W: int, HKV: int, cap: float) -> Tensor:
    groups = q.view(M, HKV, -1, 128).transpose(0, 1)
    k, v = k.permute(1, 2, 0), v.transpose(0, 1)
    positions = torch.arange(S, device=q.device)
    outs = []
    for index, block in enumerate(torch.split(groups, BLOCK, dim=1)):
        rows = block.shape[1]
        stop = S - M + index * BLOCK + rows
        # cuBLAS is fastest where the number of keys is a multiple of 8.
        start = max(stop - (rows + W - 1 + 7) // 8 * 8, 0)
        age = positions[stop - rows : stop, None, None] - positions[start:stop]
        mask = torch.where((age >= 0) & (age < W), 0.0, -torch.inf)
        raw = product(block.flatten(1, 2), k[:, :, start:stop]).view(HKV, rows, -1, stop - start)
        scores = torch.add(mask, raw.mul_(128**-0.5 / cap).tanh_(), alpha=cap)
        out = scores.softmax(3).bfloat16().flatten(1, 2) @ v[:, start:stop]
        outs.append(out.view(HKV, rows, -1, 128).transpose(0, 1))
    return torch.cat(outs).flatten(1, 2)
