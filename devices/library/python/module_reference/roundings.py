"""What each step of a graph may round, as the size of the errors that this leaves."""

import math
from dataclasses import dataclass
from typing import Any

import torch

from module_reference.graph import Call

# The largest relative error of a rounding to nearest. fp32 has twice that, for a division that is
# done by a reciprocal and the like.
UNIT = {torch.float32: 2.0**-23, torch.float16: 2.0**-11, torch.bfloat16: 2.0**-8}
FP32 = UNIT[torch.float32]
TF32 = 2.0**-11
# No kernel adds more terms than this one after another.
LONGEST_SUM = 2**20

# They select or move values, and round none.
EXACT = frozenset(
    """
    _to_copy clone copy fill zero zeros zeros_like ones ones_like full full_like new_zeros new_ones
    new_full scalar_tensor eye abs neg sign sgn signbit copysign ceil floor round trunc clamp
    clamp_min clamp_max clip maximum minimum fmax fmin relu relu6 hardtanh hardshrink threshold
    nan_to_num where masked_fill max min amax amin aminmax cummax cummin sort topk kthvalue median
    cat stack flip roll rot90 repeat tril triu diag_embed diagonal_scatter select_scatter
    slice_scatter pad constant_pad_nd embedding gather index index_select index_copy index_fill take
    diagonal_copy narrow_copy im2col pixel_shuffle pixel_unshuffle channel_shuffle
    block_diag masked_scatter nanmedian
    """.split()  # noqa: SIM905
)
EXACT_PARTS = ("max_pool", "max_unpool", "_pad", "upsample_nearest")
# One rounding of the result.
ARITHMETIC = frozenset(
    """
    add sub rsub mul div true_divide reciprocal square sqrt rsqrt leaky_relu prelu _prelu_kernel
    softshrink frac ldexp arange outer
    """.split()  # noqa: SIM905
)
# Fast forms of these keep their relative accuracy. Those of other functions may subtract from one.
RELATIVE = frozenset(
    ("exp", "exp2", "pow", "softmax", "_softmax", "_safe_softmax", "cumprod", "prod")
)
PRODUCTS = frozenset(
    """
    linear matmul mm bmm mv dot vdot addmm addbmm addmv baddbmm _addmm_activation einsum
    """.split()  # noqa: SIM905
)
SUMS = frozenset(("sum", "nansum", "mean", "cumsum", "trace", "norm", "linalg_vector_norm"))
RECURRENT = frozenset(("lstm", "gru", "rnn_tanh", "rnn_relu"))


@dataclass(frozen=True)
class Rounding:
    """Standard deviations. They are relative to each value, but for the two that say otherwise."""

    operands: tuple[float, ...] = ()  # One for each of the first tensors.
    result: float = 0
    common: float = 0  # An error that all of the result's elements share.
    absolute: float = 0
    common_absolute: float = 0


def is_exact(step: Call) -> bool:
    return step.name in EXACT or any(part in step.name for part in EXACT_PARTS)


def rounding_of(step: Call) -> Rounding:
    floats = [view.dtype for view in step.tensors if view.dtype.is_floating_point]
    result = step.results[0].dtype if step.results else torch.bool
    if not result.is_floating_point:
        return Rounding()
    unit = UNIT.get(result, 0)
    subnormal = 2.0**-25 if result == torch.float16 else 0
    if is_exact(step):
        is_narrowed = any(one.itemsize >= result.itemsize and one != result for one in floats)
        return Rounding(result=unit, absolute=subnormal) if is_narrowed else Rounding()
    if step.name in ARITHMETIC:
        return Rounding(result=unit, absolute=subnormal)

    # An error in each term of a sum stands for those of its partial sums, in whatever order.
    inner = FP32 * math.sqrt(min(max(terms_of(step), 4), LONGEST_SUM))
    is_product = step.name in PRODUCTS or "conv" in step.name
    is_linear = is_product or step.name in SUMS or "avg_pool" in step.name
    has_stages = _is_recurrent(step) or "attention" in step.name or "loss" in step.name
    operands = [math.hypot(inner, unit * has_stages)] * (3 if has_stages else 1)
    common = inner
    if step.tf32 and result == torch.float32:
        # Tensor cores cut the low bits off, unless a kernel rounds first, and that makes a bias.
        operands = [math.hypot(inner, TF32)] * len(step.tensors)
        common = math.hypot(inner, 2 * TF32)
    elif _is_recurrent(step) or step.name in ("addmm", "baddbmm", "addmv", "addbmm"):
        operands = operands[:1] * len(step.tensors)
    elif "softmax" in step.name or "sumexp" in step.name:
        operands = [2 * FP32]  # They are exponents, and the terms are their powers.
    is_norm = "_norm" in step.name and not is_linear
    near_one = 0 if is_linear or has_stages or step.name in RELATIVE else inner
    return Rounding(
        tuple(operands), math.hypot(inner, unit), common, near_one + subnormal, inner * is_norm
    )


def _is_recurrent(step: Call) -> bool:
    return step.name.removesuffix("_cell") in RECURRENT


def terms_of(step: Call) -> int:
    """How many there are in each of its sums."""
    name, result = step.name, step.results[0]
    named: dict[str, Any] = step.named
    if not step.tensors or 0 in (result.elements, step.tensors[0].elements):
        return 1
    first = step.tensors[0]
    if "conv" in name:
        return step.tensors[1].elements // result.sizes[1 - len(step.tensors[1].sizes)]
    if name in PRODUCTS and name != "einsum":
        return step.tensors[name.lstrip("_").startswith(("add", "badd"))].sizes[-1]
    if "normalized_shape" in named:
        return math.prod(named["normalized_shape"])
    if "group_norm" in name:
        return first.elements // first.sizes[0] // int(named.get("num_groups") or named["group"])
    if name == "instance_norm":
        return math.prod(first.sizes[2:])
    if "batch_norm" in name:
        return first.elements // first.sizes[1] if named.get("training") else 1
    if "softmax" in name or "cum" in name:
        return first.sizes[named["dim"]] if first.sizes else 1
    if (
        _is_recurrent(step)
        or "attention" in name
        or name in ("einsum", "bilinear", "_cdist_forward", "_pdist_forward", "linalg_qr")
    ):
        return max(size for view in step.tensors for size in (1, *view.sizes))
    kernel = named.get("kernel_size") or ()
    return max(first.elements // result.elements, math.prod(kernel))
