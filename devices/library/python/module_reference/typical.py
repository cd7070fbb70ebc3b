"""What is typical of sizes, among which there may be many zeros and a few of any magnitude."""

import torch


def median_of_nonzero(sizes: torch.Tensor) -> torch.Tensor:
    """NaN if all are zero."""
    return sizes.masked_fill(sizes == 0, torch.nan).nanmedian()


def noise_floor(sampled: torch.Tensor, least: torch.Tensor) -> torch.Tensor:
    """Behind a kink such as ReLU's, a place may have shown no noise only by chance."""
    return least.maximum(median_of_nonzero(sampled).nan_to_num_(0))
