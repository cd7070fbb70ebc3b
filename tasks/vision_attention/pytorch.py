"""Fused attention for one image, and variable-length flash attention for several."""

import torch
import torch.nn.functional as F
from torch import Tensor


def attend(q: Tensor, k: Tensor, v: Tensor) -> Tensor:
    q, k, v = (x[None].transpose(1, 2) for x in (q, k, v))
    return F.scaled_dot_product_attention(q, k, v)[0].transpose(0, 1)


def solve(q: Tensor, k: Tensor, v: Tensor, starts: Tensor, M: int, B: int) -> Tensor:
    if not q.is_cuda:
        sizes = starts.diff().tolist()
        images = zip(*(torch.split(x.float(), sizes) for x in (q, k, v)), strict=True)
        return torch.cat([attend(*image) for image in images]).bfloat16()
    if B == 1:
        return attend(q, k, v)
    # The largest image is known only on the device, so M bounds it.
    out: Tensor = torch.ops.aten._flash_attention_forward(
        q,
        k,
        v,
        starts,
        starts,
        max_q=M,
        max_k=M,
        dropout_p=0.0,
        is_causal=False,
        return_debug_mask=False,
    )[0]
    return out
