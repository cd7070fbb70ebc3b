"""A sigmoid in fp32, topk and a gather."""

from torch import Tensor


def solve(logits: Tensor, bias: Tensor, top_k: int, scaling: float) -> tuple[Tensor, Tensor]:
    scores = logits.float().sigmoid()
    experts = (scores + bias).topk(top_k, sorted=False).indices
    chosen = scores.gather(1, experts)
    return experts.int(), scaling * chosen / chosen.sum(1, keepdim=True)
