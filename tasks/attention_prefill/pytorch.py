"""Fused attention with a causal mask that is aligned to the last key."""

import torch
import torch.nn.functional as F
from torch import Tensor


def solve(q: Tensor, k: Tensor, v: Tensor, M: int, S: int) -> Tensor:
    if q.is_cuda and M < S:
        # This is the call behind causal_lower_right, whose tensor subclass is harder to trace.
        out: Tensor = torch.ops.aten._flash_attention_forward(
            q[None],
            k[None],
            v[None],
            None,
            None,
            max_q=M,
            max_k=S,
            dropout_p=0.0,
            is_causal=True,
            return_debug_mask=False,
        )[0]
        return out[0]
    q, k, v = (x[None].transpose(1, 2) for x in (q, k, v))
    if q.is_cuda:
        out = F.scaled_dot_product_attention(q, k, v, is_causal=True, enable_gqa=True)
    else:
        seen = torch.ones(M, S, dtype=torch.bool).tril(S - M)
        out = F.scaled_dot_product_attention(q.float(), k.float(), v.float(), seen, enable_gqa=True)
    return out[0].transpose(0, 1).bfloat16()
