"""Two products with fp32 results, then the divergence of their log-softmaxes."""

import torch
import torch.nn.functional as F
from torch import Tensor


def log_probabilities(x: Tensor, w: Tensor, temperature: float) -> Tensor:
    logits = torch.mm(x, w.T, out_dtype=torch.float32) if x.is_cuda else x.float() @ w.float().T
    return logits.div_(temperature).log_softmax(1)


def solve(
    student: Tensor, teacher: Tensor, w_student: Tensor, w_teacher: Tensor, temperature: float
) -> Tensor:
    log_p = log_probabilities(teacher, w_teacher, temperature)
    log_q = log_probabilities(student, w_student, temperature)
    return F.kl_div(log_q, log_p, reduction="none", log_target=True).sum(1)
