"""A softmax over the parts, and a weighted sum in fp32."""

from torch import Tensor


def solve(part_out: Tensor, part_lse: Tensor) -> tuple[Tensor, Tensor]:
    # The softmax is NaN where all parts are empty.
    weights = part_lse.softmax(0).nan_to_num_(0.0)
    return (part_out * weights[..., None]).sum(0).bfloat16(), part_lse.logsumexp(0)
