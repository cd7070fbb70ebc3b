"""A task's file: its inputs, and how its `Model` or an answer's `ModelNew` is built."""

import contextlib
import random
import sys
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import torch
from torch.utils._pytree import tree_flatten, tree_leaves, tree_map, tree_unflatten

from kernelgate_recorder import errors, files, tensors, trace
from kernelgate_recorder.channel import Message

PRECISIONS = {"fp32": torch.float32, "fp16": torch.float16, "bf16": torch.bfloat16}
TASK_FILE = "kernelgate_task.py"
# What a task and its answers draw on the host is the same, and no secret.
HOST_SEED = 42

Model = Callable[..., object]


@contextlib.contextmanager
def _making_weights() -> Iterator[None]:
    """Meanwhile every new tensor is on the device, and may be random."""
    recorded = trace.current()
    before, recorded.is_constructing = recorded.is_constructing, True
    try:
        yield
    finally:
        recorded.is_constructing = before


@contextlib.contextmanager
def constructing() -> Iterator[None]:
    """As _making_weights, and random tensors start from the same place."""
    recorded = trace.current()
    random.seed(HOST_SEED)
    if "numpy" in sys.modules:
        sys.modules["numpy"].random.seed(HOST_SEED)
    recorded.begin_call()
    recorded.drawn = 0
    with _making_weights():
        yield


class Task:
    def __init__(self, job: Message) -> None:
        self._dtype = PRECISIONS.get(job["precision"])
        with constructing():
            file = {"name": TASK_FILE, "text": job["source"]}
            try:
                self.names = vars(files.load([file], name="kernelgate_task"))
            except ModuleNotFoundError as error:
                message = f"it imports `{error.name}`, which the server's Python lacks"
                raise errors.Refusal(errors.UNSUPPORTED, message) from None
        for name in ("Model", "get_inputs", "get_init_inputs"):
            if not callable(self.names.get(name)):
                raise errors.Refusal(errors.COMPILE_ERROR, f"the task does not define `{name}`")
        with constructing():
            self._leaves, self._form = tree_flatten(self._arguments_from("get_inputs"))
        self.inputs = [one for one in self._leaves if isinstance(one, torch.Tensor)]

    def build(self, kind: Callable[..., Any]) -> Model:
        with constructing():
            arguments = self._arguments_from("get_init_inputs")
            # KernelBook's tasks give [args, kwargs].
            match arguments:
                case [list(args), dict(kwargs)]:
                    model = kind(*args, **kwargs)
                case _:
                    model = kind(*arguments)
            if isinstance(model, torch.nn.Module):
                model.to(tensors.DEVICE, self._dtype)
        if not callable(model):
            raise errors.Refusal(errors.COMPILE_ERROR, f"`{kind.__name__}` must be an nn.Module")
        return model  # type: ignore[no-any-return]

    def arguments(self, inputs: Sequence[torch.Tensor]) -> list[object]:
        """What get_inputs() gives, with these in place of its tensors."""
        given = iter(inputs)
        leaves = [next(given) if isinstance(one, torch.Tensor) else one for one in self._leaves]
        return list(tree_unflatten(leaves, self._form))

    def _arguments_from(self, function: str) -> list[object]:
        def prepare(value: object) -> object:
            if not isinstance(value, torch.Tensor):
                return value
            return value.to(tensors.DEVICE, self._dtype if value.is_floating_point() else None)

        returned = self.names[function]()
        if not isinstance(returned, list | tuple):
            raise errors.Refusal(errors.COMPILE_ERROR, f"{function}() must return a list")
        return list(tree_map(prepare, list(returned)))


def tensors_in(returned: object) -> list[torch.Tensor]:
    """A forward's outputs, in order, however it has nested them."""
    return [one for one in tree_leaves(returned) if isinstance(one, torch.Tensor)]


def has_lazy_layers(model: Model) -> bool:
    layers = model.modules() if isinstance(model, torch.nn.Module) else ()
    return any(isinstance(one, torch.nn.modules.lazy.LazyModuleMixin) for one in layers)


def adapt_torch() -> None:
    def restart_draws(seed: int) -> torch.Generator:
        trace.current().drawn = (int(seed) % 2**20 + 1) << 42
        return torch.default_generator

    torch.manual_seed = torch.random.manual_seed = restart_draws
    # A lazy layer draws its weights in its first call, after all that `__init__` has drawn.
    lazy: Any = torch.nn.modules.lazy.LazyModuleMixin
    lazy._infer_parameters = _making_weights()(lazy._infer_parameters)
    # They would check their parameters on the host.
    torch.distributions.Distribution.set_default_validate_args(False)
