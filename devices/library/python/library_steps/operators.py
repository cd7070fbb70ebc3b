"""The operators that a library step may call.

Each is a pure function of its arguments: it draws no random numbers, reaches nothing but its
tensors, and has results whose shapes do not depend on data. allowed.txt lists them.
"""

from collections.abc import Mapping, Sequence
from pathlib import Path

import torch
from torch._ops import OpOverload
from torch.utils._pytree import tree_leaves, tree_map_only

from library_steps import StepError

ALLOWED = frozenset(
    name
    for line in Path(__file__).with_name("allowed.txt").read_text().splitlines()
    for name in line.partition("#")[0].split()
)
# With one of these above zero, an attention or a recurrent layer is random.
DROPOUT_ARGUMENTS = ("dropout_p", "dropout")
# On a GPU these sum in fp32. A CPU keeps their sums in a 16-bit operand's type, or has no kernel.
WIDENED_ON_A_CPU = ("batch_norm", "instance_norm", "conv", "avg_pool")


def name_of(operator: OpOverload) -> str:
    """As a plan has it: "aten::mm.default"."""
    return f"{operator._schema.name}.{operator._overloadname}"


def find(name: str) -> OpOverload:
    """The allowed operator of that name, which may be hostile."""
    namespace, _, rest = name.partition("::")
    function, _, overload = rest.partition(".")
    if namespace == "aten" and (function in ALLOWED or function.removesuffix("_") in ALLOWED):
        packet = getattr(torch.ops.aten, function, None)
        if packet is not None and overload in packet.overloads():
            operator: OpOverload = getattr(packet, overload)
            # The others are TorchScript's, for its lists, strings and numbers.
            if torch._C._dispatch_has_kernel(operator.name()):  # type: ignore[no-untyped-call]
                return operator
    raise StepError("it is not among the pure tensor operations that a plan may hold")


def by_name(
    operator: OpOverload, args: Sequence[object], kwargs: Mapping[str, object]
) -> dict[str, object]:
    names = (argument.name for argument in operator._schema.arguments)
    return {**dict(zip(names, args, strict=False)), **kwargs}


def check(operator: OpOverload, args: Sequence[object], kwargs: Mapping[str, object]) -> None:
    """Raises StepError unless a library step may make this call."""
    find(name_of(operator))
    given = by_name(operator, args, kwargs)
    if any(given.get(name) for name in DROPOUT_ARGUMENTS) and given.get("train", True):
        raise StepError("with dropout its result is random")
    # PyTorch would take a string for the name of any device.
    if isinstance(given.get("device"), str | int) or given.get("pin_memory"):
        raise StepError("its result would not be on the device")
    indices = given.get("indices")
    if isinstance(indices, list | tuple) and any(
        isinstance(index, torch.Tensor) and index.dtype in (torch.bool, torch.uint8)
        for index in indices
    ):
        raise StepError("indexing by a mask reads it on the host; use torch.where or masked_fill")


def written(
    operator: OpOverload, args: Sequence[object], kwargs: Mapping[str, object]
) -> list[object]:
    """The arguments that the call changes."""
    given = by_name(operator, args, kwargs)
    names = [one.name for one in operator._schema.arguments if one.is_write]
    # The schemas of batch and instance normalisation do not say so.
    if given.get("training") or given.get("use_input_stats"):
        names += ["running_mean", "running_var"]
    return [given.get(name) for name in names]


def call(
    operator: OpOverload, args: Sequence[object], kwargs: Mapping[str, object]
) -> list[torch.Tensor]:
    """Gives the tensors among its results, which are as accurate on a CPU as on a GPU."""
    first = args[0] if args else None
    if not (
        isinstance(first, torch.Tensor)
        and first.is_cpu
        and first.dtype in (torch.float16, torch.bfloat16)
        and any(part in name_of(operator) for part in WIDENED_ON_A_CPU)
    ):
        returned = tree_leaves(operator(*args, **kwargs))
        return [one for one in returned if isinstance(one, torch.Tensor)]
    narrow = first.dtype
    widened = tree_map_only(
        torch.Tensor, lambda one: one.float() if one.dtype == narrow else one, (args, kwargs)
    )
    result, *statistics = call(operator, *widened)
    for target, values in zip(
        written(operator, args, kwargs), written(operator, *widened), strict=True
    ):
        if isinstance(target, torch.Tensor) and isinstance(values, torch.Tensor):
            target.copy_(values)
    return [result.to(narrow), *statistics]
