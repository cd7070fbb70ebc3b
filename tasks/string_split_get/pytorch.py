"""A running count of the delimiters, searched for both ends of each field."""

import torch
import torch.nn.functional as F
from torch import Tensor


def solve(
    chars: Tensor, offsets: Tensor, delimiter: Tensor, W: int, field: int
) -> tuple[Tensor, Tensor]:
    # seen[p] counts the delimiters before p, so a search for j ends just past the j-th of them.
    seen = F.pad(chars == delimiter, (1, 0)).cumsum(0, dtype=torch.int32)
    begins, ends = offsets[:-1], offsets[1:]
    closing = seen[begins] + field
    start = torch.searchsorted(seen, closing - 1, out_int32=True).maximum(begins)
    stop = (torch.searchsorted(seen, closing, out_int32=True) - 1).minimum(ends)
    lengths = torch.where(start <= ends, stop - start, -1)
    places = torch.arange(W, dtype=torch.int32, device=chars.device)
    fields = chars[(start[:, None] + places).clamp_(max=len(chars) - 1)]
    return fields.masked_fill_(places >= lengths[:, None], 0), lengths
