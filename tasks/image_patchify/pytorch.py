"""Normalises in fp32, then one copy that permutes and rounds."""

import torch
from torch import Tensor


def solve(images: Tensor, mean: Tensor, deviation: Tensor, B: int, H: int, W: int) -> Tensor:
    pixels = (images / 255).sub_(mean).div_(deviation)
    blocks = pixels.view(B, H // 32, 2, 16, W // 32, 2, 16, 3).permute(0, 1, 4, 2, 5, 7, 3, 6)
    return blocks.to(torch.bfloat16, memory_format=torch.contiguous_format).view(B, -1, 3, 16, 16)
