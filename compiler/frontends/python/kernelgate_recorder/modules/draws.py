"""PyTorch's random operators, while a module or its inputs are made. The judge draws the values."""

import math
from typing import Any

import torch
from library_steps import arguments, operators
from torch._ops import OpOverload

from kernelgate_recorder import errors, tensors, trace
from kernelgate_recorder.steps import Step

FACTORIES = ("rand", "randn", "randint", "randperm", "rand_like", "randn_like", "randint_like")
OPERATORS = (
    *FACTORIES,
    *("uniform_", "normal_", "normal", "random_", "bernoulli", "bernoulli_"),
    *("exponential_", "log_normal_"),
)
TYPES = (
    *(torch.bool, torch.int8, torch.uint8, torch.int16, torch.int32, torch.int64),
    *(torch.float16, torch.bfloat16, torch.float32, torch.float64),
)


def refusal() -> errors.Refusal:
    return errors.Refusal(
        errors.LAUNCH_ERROR,
        "it is random: forward draws numbers, as dropout does in training mode, so no result "
        "can be checked",
    )


def record(operator: OpOverload, args: tuple[Any, ...], kwargs: dict[str, Any]) -> torch.Tensor:
    """For one of OPERATORS. What it calls of PyTorch must be recorded too."""
    name = operator._opname
    given: dict[str, Any] = operators.by_name(operator, args, kwargs)
    if name.startswith("bernoulli"):
        tensor: torch.Tensor = given["self"]
        chance = given.get("p", tensor if name == "bernoulli" else 0.5)
        drawn = torch.rand(tensor.shape).lt(chance)
        return tensor.copy_(drawn) if name == "bernoulli_" else drawn.to(tensor.dtype)
    if name in ("exponential_", "log_normal_"):
        filled: torch.Tensor = given["self"]
        if name == "log_normal_":
            return filled.normal_(given.get("mean", 1), given.get("std", 2)).exp_()
        return filled.uniform_().neg_().log1p_().div_(-given.get("lambd", 1))
    if name == "normal" and "size" not in given:
        mean, deviation = given["mean"], given.get("std", 1)
        shaped = [one for one in (mean, deviation) if isinstance(one, torch.Tensor)]
        shape = torch.broadcast_shapes(*(one.shape for one in shaped))
        return torch.randn(shape, dtype=shaped[0].dtype).mul(deviation).add(mean)

    target: torch.Tensor | None = given["self"] if name.endswith("_") else given.get("out")
    if target is None:
        like, dtype = given.get("self"), given.get("dtype")
        if like is None and name in ("randint", "randperm"):
            dtype = dtype or torch.int64
        shape = like.shape if like is not None else given.get("size", [given.get("n")])
        target = torch.empty(shape, dtype=dtype or (None if like is None else like.dtype))
    if name == "randperm":
        _draw(target, "PERMUTATION", 0, 0)
    elif name.startswith(("randint", "random")):
        high = given.get("high", given.get("to")) or 2 ** min(8 * target.itemsize - 1, 24)
        _draw(target, "INTEGERS", given.get("low", given.get("from", 0)), high)
    elif name.startswith(("randn", "normal")):
        _draw(target, "NORMAL", given.get("mean", 0), given.get("std", 1))
    else:
        _draw(target, "UNIFORM", given.get("from", 0), given.get("to", 1))
    return target


def fill(target: torch.Tensor, value: complex) -> bool:
    """A constant as a draw, which needs no set-up. False if it cannot be one."""
    is_plain = isinstance(value, int | float) and math.isfinite(value) and float(value) == value
    if not (is_plain and _is_fresh(target)):
        return False
    _add(target, "UNIFORM", value.real, value.real)
    return True


def _draw(target: torch.Tensor, kind: str, first: float, second: float) -> None:
    if target.dtype not in TYPES or not math.isfinite(first + second):
        raise errors.Refusal(
            errors.UNSUPPORTED, f"such a draw of {target.dtype} cannot be recorded"
        )
    staged = target if _is_fresh(target) else tensors.contiguous_empty(target.shape, target.dtype)
    _add(staged, kind, first, second)
    trace.current().drawn += target.numel()
    if staged is not target:
        target.copy_(staged)


def _is_fresh(target: torch.Tensor) -> bool:
    """All draws come before the set-up, so one goes straight only where no step has been."""
    allocation = trace.current().allocation_at(target.data_ptr())
    is_unused = allocation is not None and not allocation.is_used
    return is_unused and target.is_contiguous() and target.dtype in TYPES


def _add(target: torch.Tensor, kind: str, first: float, second: float) -> None:
    action = {
        "kind": kind,
        "first": float(first),
        "second": float(second),
        "position": trace.current().drawn,
        "type": arguments.name_of(target.dtype).encode(),
        "shape": list(target.shape),
        "address": target.data_ptr(),
        "bytes": target.nbytes,
    }
    if target.numel():
        trace.current().add(Step("draw", action))
