"""One library step: its checks, its call, and where its results go."""

import contextlib
import itertools
from collections.abc import Hashable, Iterator, Sequence

import torch
from torch.utils._pytree import tree_leaves

from library_steps import StepError, arguments, operators
from library_steps.memory import Memory, Message, View, text_of


class StepFailure(Exception):
    """Its cause is what a step's checks or its operator raised, and its text the step's name."""


@contextlib.contextmanager
def blaming(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:
        raise StepFailure(name[:100]) from error


class Step:
    """Making one checks all that can be checked without running it."""

    def __init__(self, number: int, message: Message, memory: Memory) -> None:
        self._number, self._memory = number, memory
        self._name, self._arguments = text_of(message["name"]), text_of(message["arguments"])
        self._tf32: bool = message["tf32"]
        with blaming(self._name):
            self._operator = operators.find(self._name)
            self._views = [memory.check(one) for one in message["tensors"]]
            self._results = [memory.check(one) for one in message["results"]]
            tensors = [memory.tensor(view) for view in self._views]
            args, kwargs = arguments.decode(self._arguments, tensors, memory.device)
            operators.check(self._operator, args, kwargs)
            written = set(map(id, tree_leaves(operators.written(self._operator, args, kwargs))))
            self._is_written = [id(tensor) in written for tensor in tensors]
            for view in [*itertools.compress(self._views, self._is_written), *self._results]:
                if view.buffer is not None and not view.buffer.writable:
                    raise StepError(f"it writes to `{view.buffer.name}`, which is read-only")

    @property
    def signature(self) -> Hashable:
        """Steps that have the same one use the same kernels."""
        layouts = [(one.dtype, one.sizes, one.strides, one.misalignment) for one in self._views]
        return (self._name, self._arguments, self._tf32, *layouts)

    def rehearse(self) -> None:
        """Calls the operator once, so that its library loads and chooses kernels.

        It changes no buffer. Its tensors are zeros, of which those that it only reads share their
        memory, or else the task's real inputs, which take none.
        """

        def is_input(view: View) -> bool:
            return bool(view.buffer and not view.buffer.writable and view.dtype.is_floating_point)

        with blaming(self._name):
            pairs = list(zip(self._views, self._is_written, strict=True))
            shared = self._memory.zeros_for(
                [view for view, is_written in pairs if not is_written and not is_input(view)]
            )
            tensors = [
                self._memory.tensor(view)
                if is_input(view)
                else view.over(self._memory.zeros_for([view]) if is_written else shared)
                for view, is_written in pairs
            ]
            self._call(tensors)

    def run(self, may_move: bool) -> None:
        """With `may_move`, a new result stays where it is. Any other is copied to its view."""
        with blaming(self._name):
            tensors = [self._memory.tensor(view) for view in self._views]
            results = self._call(tensors)
            # A library may leave out what only a gradient needs.
            if self._results and all(map(self._is_unused, self._results[1:])):
                results, views = results[:1], self._results[:1]
            else:
                views = self._results
            if len(results) != len(views):
                raise StepError(f"it has {len(results)} results, not {len(views)}")
            # To deliver memory that is not new would be to copy without being timed.
            known = {one.untyped_storage().data_ptr() for one in tensors}
            for view, result in zip(views, results, strict=True):
                storage = result.untyped_storage().data_ptr()
                self._place(result, view, may_move and storage not in known)
                known.add(storage)

    def _call(self, tensors: Sequence[torch.Tensor]) -> list[torch.Tensor]:
        args, kwargs = arguments.decode(self._arguments, tensors, self._memory.device)
        torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = self._tf32
        return operators.call(self._operator, args, kwargs)

    def _is_unused(self, view: View) -> bool:
        """An operator's further results differ between devices, and are mostly for its gradient."""
        return not view.buffer or (view.last_step == self._number and not view.buffer.outlives_plan)

    def _place(self, result: torch.Tensor, view: View, may_move: bool) -> None:
        if self._is_unused(view):
            return
        if tuple(result.shape) != view.sizes:
            raise StepError(f"a result is {list(result.shape)}, not {list(view.sizes)}")
        if result.device != self._memory.device:
            raise StepError("its result is not on the device")
        fits = view.has_layout_of(result)
        if fits and may_move and view.last_step is not None and result.storage_offset() == 0:
            self._memory.move(view, result, self._number)
            return
        target = self._memory.tensor(view)
        if not fits or result.data_ptr() != target.data_ptr():
            target.copy_(result)
