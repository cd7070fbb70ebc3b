"""Gathers the pages for variable-length flash attention, which takes no table of such pages."""

import torch
import torch.nn.functional as F
from torch import Tensor


def on_cpu(q: Tensor, k: Tensor, v: Tensor, lengths: Tensor) -> Tensor:
    """k and v are [B, HKV, S, 128]."""
    groups = q.float().view(*k.shape[:2], -1, 128)
    outs = [
        F.scaled_dot_product_attention(groups[b], k[b, :, :n].float(), v[b, :, :n].float())
        for b, n in enumerate(lengths.tolist())
    ]
    return torch.stack(outs).flatten(1, 2).bfloat16()


def solve(
    q: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    block_table: Tensor,
    lengths: Tensor,
    B: int,
    T: int,
    HKV: int,
) -> Tensor:
    S = 16 * T
    # With the heads outermost, one gather makes the positions of a sequence consecutive.
    heads = torch.arange(HKV, device=q.device)
    pages = torch.add(heads[:, None], block_table.clamp(min=0).flatten(), alpha=HKV).flatten()
    k = k_cache.view(-1, 16 * 128).index_select(0, pages).view(HKV, B, S, 128)
    v = v_cache.view(-1, 16 * 128).index_select(0, pages).view(HKV, B, S, 128)
    if not q.is_cuda:
        return on_cpu(q, k.transpose(0, 1), v.transpose(0, 1), lengths)
    k, v = k.flatten(1, 2).transpose(0, 1), v.flatten(1, 2).transpose(0, 1)
    steps = torch.arange(B + 1, dtype=torch.int32, device=q.device)
    # With one query for each sequence, flash attention folds the heads of a group into the query
    # length and splits long sequences. With seqused_k it reads no key past a length.
    out: Tensor = torch.ops.aten._flash_attention_forward(
        q,
        k,
        v,
        steps,
        steps * S,
        max_q=1,
        max_k=S,
        dropout_p=0.0,
        is_causal=False,
        return_debug_mask=False,
        seqused_k=lengths,
    )[0]
    return out
