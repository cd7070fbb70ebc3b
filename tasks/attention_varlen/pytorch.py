"""Variable-length flash attention, which also returns the log-sum-exp."""

import itertools

import torch
from torch import Tensor


def on_cpu(q: Tensor, k: Tensor, v: Tensor, starts: Tensor) -> tuple[Tensor, Tensor]:
    out, lse = torch.empty_like(q), torch.empty(q.shape[:2])
    k, v = (x.float().repeat_interleave(q.shape[1] // x.shape[1], 1) for x in (k, v))
    for start, stop in itertools.pairwise(starts.tolist()):
        own = slice(start, stop)
        scores = torch.einsum("mhd,shd->hms", q[own].float(), k[own]) / 128**0.5
        scores += torch.full(scores.shape[1:], -torch.inf).triu(1)
        out[own] = torch.einsum("hms,shd->mhd", scores.softmax(2), v[own])
        lse[own] = scores.logsumexp(2).T
    return out, lse


def solve(q: Tensor, k: Tensor, v: Tensor, starts: Tensor, M: int) -> tuple[Tensor, Tensor]:
    if not q.is_cuda:
        return on_cpu(q, k, v, starts)
    # The longest sequence is known only on the device, so M bounds it. A bound of 1 selects the
    # decoding path, which allows no empty sequence.
    bound = max(M, 2)
    out, lse, *_ = torch.ops.aten._flash_attention_forward(
        q,
        k,
        v,
        starts,
        starts,
        max_q=bound,
        max_k=bound,
        dropout_p=0.0,
        is_causal=True,
        return_debug_mask=False,
    )
    return out, lse.T
