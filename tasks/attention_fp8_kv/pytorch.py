"""Widens the cache to bf16 for variable-length flash attention."""

import torch
import torch.nn.functional as F
from torch import Tensor


def on_cpu(q: Tensor, k: Tensor, v: Tensor, lengths: Tensor, scale: float) -> Tensor:
    """k and v are [B, HKV, S, 128]."""
    groups = q.float().view(*k.shape[:2], -1, 128)
    outs = [
        F.scaled_dot_product_attention(
            groups[b], k[b, :, :n].float(), v[b, :, :n].float(), scale=scale
        )
        for b, n in enumerate(lengths.tolist())
    ]
    return torch.stack(outs).flatten(1, 2).bfloat16()


def solve(
    q: Tensor, k: Tensor, v: Tensor, lengths: Tensor, B: int, S: int, k_scale: float, v_scale: float
) -> Tensor:
    k, v, scale = k.bfloat16(), v.bfloat16(), k_scale / 128**0.5
    if not q.is_cuda:
        return on_cpu(q, k.transpose(1, 2), v.transpose(1, 2), lengths, scale) * v_scale
    steps = torch.arange(B + 1, dtype=torch.int32, device=q.device)
    # With one query for each sequence, flash attention folds the heads of a group into the query
    # length and splits long sequences. With seqused_k it reads no key past a length.
    out: Tensor = torch.ops.aten._flash_attention_forward(
        q,
        k.flatten(0, 1),
        v.flatten(0, 1),
        steps,
        steps * S,
        max_q=1,
        max_k=S,
        dropout_p=0.0,
        is_causal=False,
        return_debug_mask=False,
        scale=scale,
        seqused_k=lengths,
    )[0]
    return out * v_scale
