"""Calls of PyTorch's operators that compute, as library steps."""

from typing import Any

import torch
from library_steps import StepError, arguments, operators
from module_reference.roundings import PRODUCTS, RECURRENT
from torch._ops import OpOverload
from torch._subclasses import FakeTensor, FakeTensorMode
from torch.utils._pytree import tree_leaves, tree_map

from kernelgate_recorder import errors, tensors, trace
from kernelgate_recorder.channel import Message
from kernelgate_recorder.modules import draws
from kernelgate_recorder.steps import Step

# Their results' strides depend on the backend that CUDA takes, which a meta tensor cannot tell.
WITH_BACKENDS = ("conv", "_convolution", "scaled_dot_product_attention")


def refusal(name: str, place: errors.Place | None = None) -> errors.Refusal:
    """For a task that allows no library step."""
    return errors.AtRunTime(
        errors.COMPILE_ERROR,
        f"PyTorch's `{name.removesuffix('.default')}` is not available: do that work in your own "
        "kernel. PyTorch may only allocate, view, fill and copy",
        place=place,
    )


def is_allowed(operator: OpOverload) -> bool:
    try:
        operators.find(operators.name_of(operator))
    except StepError:
        return False
    return True


def as_meta(value: object) -> object:
    if isinstance(value, torch.Tensor) and value.is_cuda:
        return torch.empty_strided(value.shape, value.stride(), dtype=value.dtype, device="meta")
    return torch.device("meta") if isinstance(value, torch.device) else value


def record(operator: OpOverload, args: tuple[Any, ...], kwargs: dict[str, Any]) -> object:
    """Whether the task allows the step is asked only if a plan turns out to need it."""
    name = operators.name_of(operator)
    try:
        operators.check(operator, args, kwargs)
        text, given = arguments.encode(args, kwargs)
        results = _results_of(operator, args, kwargs)
    except Exception as error:
        recorded = trace.current()
        if not (recorded.allows_library_steps or recorded.is_constructing):
            raise refusal(name) from None
        is_random = torch.Tag.nondeterministic_seeded in operator.tags
        if is_random and isinstance(error, StepError) and not recorded.is_constructing:
            raise draws.refusal() from None
        if isinstance(error, StepError | NotImplementedError):
            message = f"`{name}` cannot be recorded: {error}"
            raise errors.Refusal(errors.UNSUPPORTED, message) from None
        raise
    made = [one for one in tree_leaves(results) if isinstance(one, torch.Tensor)]
    action = {
        "name": name.encode(),
        "arguments": text.encode(),
        "tensors": [_view_of(one) for one in given],
        "results": [_view_of(one) for one in made],
        "tf32": _may_use_tf32(operator._opname),
    }
    # Unlike operators.written, this leaves out the running statistics of a normalisation, on which
    # no result depends in training.
    named = operators.by_name(operator, args, kwargs)
    written = tree_leaves(
        [named.get(one.name) for one in operator._schema.arguments if one.is_write]
    )
    changed = [one.data_ptr() for one in (*written, *made) if isinstance(one, torch.Tensor)]
    trace.current().add(Step("library", action, changed=changed))
    return results


def _may_use_tf32(name: str) -> bool:
    backends: Any = torch.backends
    if "conv" in name or name in RECURRENT:
        setting = backends.cudnn.conv if "conv" in name else backends.cudnn.rnn
        return bool(backends.cudnn.enabled and setting.fp32_precision == "tf32")
    return name.removesuffix("_") in PRODUCTS and backends.cuda.matmul.fp32_precision == "tf32"


def _results_of(operator: OpOverload, args: tuple[Any, ...], kwargs: dict[str, Any]) -> object:
    if operator._opname.startswith(WITH_BACKENDS) and "out" not in kwargs:
        return _result_of_backend(operator, args, kwargs)
    if operator._opname in RECURRENT and operator._overloadname == "input":
        return _results_of_recurrence(operators.by_name(operator, args, kwargs))
    originals: dict[int, torch.Tensor] = {}

    def stand_in(value: object) -> object:
        if not isinstance(value, torch.Tensor):
            return as_meta(value)
        # A scalar on the CPU too, since some meta kernels want all on one device.
        meta = as_meta(value) if value.is_cuda else value.to("meta")
        originals[id(meta)] = value
        return meta

    def real(meta: object) -> object:
        if not isinstance(meta, torch.Tensor):
            return meta
        if id(meta) not in originals:
            return tensors.empty_like(meta)
        if originals[id(meta)].shape != meta.shape:
            raise StepError("its `out` has another shape than its result")
        return originals[id(meta)]

    meta_args, meta_kwargs = tree_map(stand_in, (args, kwargs))
    return tree_map(real, operator(*meta_args, **meta_kwargs))


def _result_of_backend(
    operator: OpOverload, args: tuple[Any, ...], kwargs: dict[str, Any]
) -> torch.Tensor:
    mode = FakeTensorMode()

    def fake(value: object) -> object:
        is_on_device = isinstance(value, torch.Tensor) and value.is_cuda
        return FakeTensor(mode, as_meta(value), tensors.DEVICE) if is_on_device else value

    fake_args, fake_kwargs = tree_map(fake, (args, kwargs))
    with mode:
        result = operator(*fake_args, **fake_kwargs)
    return tensors.empty_like(result)


def _results_of_recurrence(given: dict[str, Any]) -> tuple[torch.Tensor, ...]:
    """With meta tensors the operator would go through every time step, which takes seconds."""
    states: list[torch.Tensor] = tree_leaves(given["hx"])
    time_axis = int(given["batch_first"])
    length, batch, _ = given["input"].transpose(0, time_axis).shape
    width = states[0].shape[-1] * (1 + given["bidirectional"])
    output = tensors.contiguous_empty((length, batch, width), given["input"].dtype)
    last_states = (tensors.contiguous_empty(one.shape, one.dtype) for one in states)
    return output.transpose(0, time_axis), *last_states


def _view_of(tensor: torch.Tensor) -> Message:
    return {
        "address": tensor.data_ptr(),
        "type": arguments.name_of(tensor.dtype).encode(),
        "sizes": list(tensor.shape),
        "strides": list(tensor.stride()),
    }
