"""Catches every call of a PyTorch operator before it touches the device."""

import contextlib
import importlib
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from library_steps import operators
from torch._C import DispatchKey, DispatchKeySet
from torch._ops import OpOverload
from torch.utils._python_dispatch import TorchDispatchMode

from kernelgate_recorder import errors, library_calls, moves, tensors, trace
from kernelgate_recorder.modules import constants, draws

Arguments = tuple[Any, ...]
Keywords = dict[str, Any]

# By name: what each puts in its new tensor. An argument's name stands for its value.
FACTORIES: dict[str, int | str | None] = {
    **dict.fromkeys(("empty", "empty_like", "empty_permuted", "empty_strided")),
    **dict.fromkeys(("new_empty", "new_empty_strided")),
    **dict.fromkeys(("zeros", "zeros_like", "new_zeros"), 0),
    **dict.fromkeys(("ones", "ones_like", "new_ones"), 1),
    **dict.fromkeys(("full", "full_like", "new_full"), "fill_value"),
    "scalar_tensor": "s",
}
COPIES = ("clone", "_to_copy", "lift_fresh_copy")
# They look at no data, although their schemas do not say so.
METADATA_ONLY = (
    *("_unsafe_view", "unsafe_split", "unsafe_split_with_sizes", "set_", "is_same_size"),
    *("is_set_to", "_has_compatible_shallow_copy_type", "_has_same_storage_numel"),
)
HOST_READS = (
    *("_local_scalar_dense", "equal", "allclose", "nonzero", "masked_select", "bincount"),
    *("_unique2", "unique_consecutive", "unique_dim"),
)


class Recorder(TorchDispatchMode):
    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False

    def __torch_dispatch__(
        self,
        operator: OpOverload,
        types: Sequence[type[torch.Tensor]],
        args: Arguments = (),
        kwargs: Keywords | None = None,
    ) -> object:
        kwargs = kwargs or {}
        if any(kind.__torch_dispatch__ is not torch.Tensor.__torch_dispatch__ for kind in types):
            return NotImplemented  # The subclass goes first, and its own calls come here.
        if kwargs.get("pin_memory"):
            kwargs = {**kwargs, "pin_memory": False}
        recorded = trace.current()
        if recorded.is_module and operator._opname in draws.OPERATORS:
            if not recorded.is_constructing:
                raise draws.refusal()
            with self:
                return draws.record(operator, args, kwargs)
        if recorded.is_constructing:
            operator, kwargs = _for_the_device(operator, args, kwargs)
        on_device = any([_is_on_device(one) for one in (*args, *kwargs.values())])
        if operator.namespace != "aten":
            backend = DispatchKey.CUDA if on_device else DispatchKey.CPU
            with self:
                return operator.redispatch(DispatchKeySet(backend), *args, **kwargs)
        name = operator._opname
        if name in ("pin_memory", "_pin_memory", "is_pinned", "record_stream"):
            return {"is_pinned": False, "record_stream": None}.get(name, args[0])
        if not on_device:
            return operator(*args, **kwargs)
        if recorded.is_module and _is_host_read(name, args, kwargs):
            return operator(*map(constants.on_host, args), **kwargs)
        if name in HOST_READS:
            raise errors.host_read()
        if name == "index_put_" and (mask := _mask_of_fill(*args)) is not None:
            with self:
                return args[0].masked_fill_(mask, args[2])
        if (slope := _fixed_slope(operator, args, kwargs)) is not None:
            with self:
                return torch.nn.functional.leaky_relu(args[0], slope, inplace=name == "rrelu_")
        if (moved := _allocate_or_move(operator, args, kwargs)) is not None:
            return moved
        if not library_calls.is_allowed(operator) and _is_composite(operator):
            with self:
                return operator._op_dk(DispatchKey.CompositeImplicitAutograd, *args, **kwargs)
        if operator.is_view or torch.Tag.inplace_view in operator.tags or name in METADATA_ONLY:
            return operator(*args, **kwargs)
        return library_calls.record(operator, args, kwargs)


@contextlib.contextmanager
def recording() -> Iterator[None]:
    """For this thread. Without autograd, an operator such as `linear` comes here whole."""
    with torch.no_grad(), torch._C._AutoDispatchBelowAutograd(), Recorder():
        torch._C._set_only_lift_cpu_tensors(True)  # torch.tensor() then copies through here.
        torch._C._set_graph_executor_optimize(False)  # TorchScript would fuse for a real GPU.
        yield


def install() -> None:
    # Custom operators, meta kernels and Inductor's code import these, which takes seconds.
    for module in (
        "torch._dynamo",
        "torch._inductor.select_algorithm",
        "torch._library.triton",
        "torch.fx.experimental.symbolic_shapes",
    ):
        importlib.import_module(module)
    torch.zeros(2).half()  # The first of these reads /proc/cpuinfo, which a fork cannot.

    def compile_nothing(model: object = None, **_: object) -> object:
        """So the operators that it would fuse are seen, and the answer's own kernels too."""
        return model if model is not None else lambda later: later

    describe: Callable[..., str] = torch.Tensor.__repr__

    def describe_without_data(tensor: torch.Tensor, **options: Any) -> str:  # noqa: ANN401
        if not tensor.is_cuda:
            return describe(tensor, **options)
        return f"tensor(..., device='cuda:0', size={tuple(tensor.shape)}, dtype={tensor.dtype})"

    bootstrap: Callable[[threading.Thread], None] = vars(threading.Thread)["_bootstrap_inner"]

    def bootstrap_recording(thread: threading.Thread) -> None:
        with recording():
            bootstrap(thread)

    for owner, name, replacement in (
        (torch, "compile", compile_nothing),
        (torch.Tensor, "__repr__", describe_without_data),
        (torch.Tensor, "record_stream", lambda tensor, stream: None),
        # Code that Inductor has written allocates by this, which goes round the dispatcher.
        (torch._C._dynamo.guards, "_empty_strided_cuda", tensors.empty),
        (torch._subclasses.fake_tensor, "init_gpu_context", lambda device: None),
        # It would have cuDNN move the weights.
        (torch.nn.RNNBase, "flatten_parameters", lambda layer: None),
        (threading.Thread, "_bootstrap_inner", bootstrap_recording),
    ):
        setattr(owner, name, replacement)


def _is_on_device(value: object) -> bool:
    if isinstance(value, list | tuple):
        return any(map(_is_on_device, value))
    if isinstance(value, torch.device):
        if value.type == "cuda" and value.index:
            raise RuntimeError(f"there is no device {value}, only cuda:0")
        return value.type == "cuda"
    return isinstance(value, torch.Tensor) and value.is_cuda


def _for_the_device(
    operator: OpOverload, args: Arguments, kwargs: Keywords
) -> tuple[OpOverload, Keywords]:
    """A module is built on the CPU and then moved. Here it is on the device from the start."""
    if operator._opname == "lift_fresh" and args[0].is_cpu and args[0].dim() > 0:
        return torch.ops.aten._to_copy.default, {"device": tensors.DEVICE}
    is_factory = operator.namespace == "aten" and not any(map(torch.is_tensor, args))
    if is_factory and "device" in kwargs and kwargs["device"].type == "cpu":
        return operator, {**kwargs, "device": tensors.DEVICE}
    return operator, kwargs


def _is_host_read(name: str, args: Arguments, kwargs: Keywords) -> bool:
    if name in ("_to_copy", "copy_"):
        to = args[0].device if name == "copy_" else kwargs.get("device") or tensors.DEVICE
        return bool(to.type == "cpu")
    return name in HOST_READS


def _mask_of_fill(
    tensor: torch.Tensor, indices: Sequence[Any], value: torch.Tensor, accumulate: bool = False
) -> torch.Tensor | None:
    """Of `tensor[mask] = number`, which PyTorch too does without reading the mask on the host."""
    if accumulate or value.dim() > 0 or len(indices) != 1 or indices[0].dtype != torch.bool:
        return None
    mask: torch.Tensor = indices[0]
    return mask.view(*mask.shape, *[1] * (tensor.dim() - mask.dim()))


def _fixed_slope(operator: OpOverload, args: Arguments, kwargs: Keywords) -> float | None:
    """Of a randomised ReLU outside training, where it draws nothing. None for any other call."""
    if operator._opname not in ("rrelu", "rrelu_"):
        return None
    given: Keywords = operators.by_name(operator, args, kwargs)
    lower, upper = given.get("lower", 1 / 8), given.get("upper", 1 / 3)
    return None if given.get("training") else float(lower + upper) / 2


def _is_composite(operator: OpOverload) -> bool:
    key = DispatchKey.CompositeImplicitAutograd
    return torch._C._dispatch_has_kernel_for_dispatch_key(operator.name(), key)


def _allocate_or_move(
    operator: OpOverload, args: Arguments, kwargs: Keywords
) -> torch.Tensor | None:
    """None for an operator that is no allocation, fill or copy."""
    name = operator._opname
    if name in FACTORIES or name in COPIES:
        return _make(operator, args, kwargs)
    if name not in ("resize_", "zero_", "fill_", "copy_"):
        return None
    tensor: torch.Tensor = args[0]
    source = args[1] if len(args) > 1 else 0
    if name == "resize_":
        _resize(tensor, args[1])
    elif tensor.itemsize not in moves.BITS:
        return None
    elif not isinstance(source, torch.Tensor):
        moves.fill(tensor, source)
    elif _can_copy(tensor, source):
        moves.copy(tensor, source)
    else:
        return None
    return tensor


def _can_copy(destination: torch.Tensor, source: torch.Tensor) -> bool:
    if source.is_conj() or source.is_neg():
        return False
    return not source.is_cuda or moves.can_copy(destination.dtype, source.dtype)


def _make(operator: OpOverload, args: Arguments, kwargs: Keywords) -> torch.Tensor | None:
    name = operator._opname
    names = [argument.name for argument in operator._schema.arguments]
    given = {**dict(zip(names, args, strict=False)), **kwargs}
    content = given["self"] if name in COPIES else FACTORIES[name]
    content = given[content] if isinstance(content, str) else content
    if "out" in given:
        result: torch.Tensor = given["out"]
    else:
        meta_kwargs = {key: library_calls.as_meta(value) for key, value in kwargs.items()}
        like: torch.Tensor = operator(*map(library_calls.as_meta, args), **meta_kwargs)
        device = given.get("device") or tensors.DEVICE
        if device.type == "meta":
            return like
        if device.type != "cuda":
            if name in COPIES:
                raise errors.host_read()
            return torch.full_like(like, content or 0, device=device)
        copies = not isinstance(content, torch.Tensor) or _can_copy(like, content)
        if content is not None and not (like.itemsize in moves.BITS and copies):
            return None
        result = tensors.empty_like(like)
    if isinstance(content, torch.Tensor):
        moves.copy(result, content)
    elif content is not None:
        moves.fill(result, content)
    return result


def _resize(tensor: torch.Tensor, shape: Sequence[int]) -> None:
    like = torch.empty(shape, dtype=tensor.dtype, device="meta")
    storage, offset = tensor.untyped_storage(), int(tensor.storage_offset())
    if tensor.shape == like.shape:
        return
    if offset * like.itemsize + like.nbytes > storage.nbytes():
        old = tensor.as_strided((storage.nbytes() // like.itemsize,), (1,), 0)
        grown = tensors.contiguous_empty((offset + like.numel(),), like.dtype)
        moves.copy(grown[: old.numel()], old)
        storage = grown.untyped_storage()
    tensor.set_(storage, offset, like.shape, like.stride())
