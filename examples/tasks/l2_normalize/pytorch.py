import torch


def solve(x: torch.Tensor, gain: torch.Tensor, eps: float) -> torch.Tensor:
    wide = x.float()
    return (wide * torch.rsqrt(wide.square().sum(1, keepdim=True) + eps) * gain).bfloat16()
