"""Runs a graph's steps, in its own types or in another arithmetic."""

from collections.abc import Mapping, Sequence

import torch
from library_steps import arguments, operators

from module_reference import TaskFault
from module_reference.draws import Source
from module_reference.graph import Call, Constant, Drawn, Graph, Step, View


class Arithmetic:
    """The graph's own types, with PyTorch's own roundings. Subclasses change either."""

    def type_for(self, declared: torch.dtype) -> torch.dtype:
        return declared

    def load(self, given: torch.Tensor, will_change: bool) -> torch.Tensor:
        """A storage from outside, which itself must stay as it is."""
        return given.to(self.type_for(given.dtype), copy=will_change)

    def call(
        self, step: Call, tensors: list[torch.Tensor], spare: Sequence[bool], device: torch.device
    ) -> list[torch.Tensor]:
        """`spare` says of each tensor whether it may be changed, since nothing reads it again."""
        args, kwargs = arguments.decode(step.arguments, tensors, device)
        return call_operator(step, args, kwargs, step.tf32)


def call_operator(
    step: Call, args: Sequence[object], kwargs: Mapping[str, object], tf32: bool
) -> list[torch.Tensor]:
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = tf32
    try:
        return operators.call(step.operator, args, kwargs)
    except (torch.OutOfMemoryError, torch.AcceleratorError):
        raise
    except (RuntimeError, IndexError, ValueError) as error:
        # Libraries have their own words for a full card.
        if "ALLOC_FAILED" in str(error) or "ALLOCATION_FAILED" in str(error):
            raise torch.OutOfMemoryError(str(error)) from error
        reason = str(error).strip().partition("\n")[0]
        raise TaskFault(f"the reference cannot compute `{step.name}`: {reason}") from error


class Evaluation:
    """One pass over some steps. It frees each storage after the last that uses it."""

    def __init__(
        self,
        graph: Graph,
        device: torch.device,
        arithmetic: Arithmetic,
        given: Mapping[int, torch.Tensor],
        source: Source | None = None,
    ) -> None:
        self._graph, self._device, self._arithmetic = graph, device, arithmetic
        self._given, self._source = given, source
        self._storages: dict[int, torch.Tensor] = {}
        self._changed: set[int] = set()

    def run(self, steps: Sequence[Step], wanted: Sequence[View]) -> list[torch.Tensor]:
        last_use = {
            view.storage: number
            for number, step in enumerate(steps)
            for view in (*step.tensors, *step.results)
        }
        last_use.update((view.storage, len(steps)) for view in wanted)
        for step in steps:
            written = [step.tensors[at] for at in step.written] if isinstance(step, Call) else []
            self._changed.update(view.storage for view in (*written, *step.results))
        for number, step in enumerate(steps):
            ending = {
                view.storage
                for view in (*step.tensors, *step.results)
                if last_use[view.storage] == number
            }
            self._run(step, ending)
            for storage in ending:
                self._storages.pop(storage, None)
        results = [self._tensor(view) for view in wanted]
        self._storages.clear()
        return results

    def _run(self, step: Step, ending: set[int]) -> None:
        if isinstance(step, Constant):
            data = torch.frombuffer(bytearray(step.data), dtype=step.results[0].dtype)
            self._tensor(step.results[0]).copy_(data.view(step.results[0].sizes))
        elif isinstance(step, Drawn):
            assert self._source is not None
            self._source.fill(self._tensor(step.results[0]), step.draw, step.varies)
        else:
            tensors = [self._tensor(view) for view in step.tensors]
            used = [view.storage for view in step.tensors]
            spare = [
                view.is_whole
                and view.storage in ending
                and used.count(view.storage) == 1
                and self._storages[view.storage] is not self._given.get(view.storage)
                for view in step.tensors
            ]
            results = self._arithmetic.call(step, tensors, spare, self._device)
            # An operator's further results differ between devices, and are mostly never used.
            for view, result in zip(step.results, results, strict=False):
                if view.storage not in ending:
                    self._place(view, result, tensors)

    def _place(self, view: View, result: torch.Tensor, operands: Sequence[torch.Tensor]) -> None:
        if view.elements == 0:
            return
        if result.shape != view.sizes:
            raise TaskFault(f"a result is {list(result.shape)}, not {list(view.sizes)}")
        memory = result.untyped_storage().data_ptr()
        axes = zip(view.sizes, view.strides, result.stride(), strict=True)
        if (
            view.is_whole
            and view.storage not in self._storages
            and result.dtype == self._arithmetic.type_for(view.dtype)
            and all(size == 1 or ours == theirs for size, ours, theirs in axes)
            and all(memory != one.untyped_storage().data_ptr() for one in operands)
        ):
            self._storages[view.storage] = result.as_strided((view.elements,), (1,))
        elif not (target := self._tensor(view)).is_set_to(result):
            target.copy_(result)

    def _tensor(self, view: View) -> torch.Tensor:
        flat = self._storages.get(view.storage)
        if flat is None:
            dtype, elements = self._graph.storages[view.storage]
            if view.storage in self._given:
                flat = self._arithmetic.load(
                    self._given[view.storage], view.storage in self._changed
                )
            else:
                dtype = self._arithmetic.type_for(dtype)
                flat = torch.zeros(elements, dtype=dtype, device=self._device)
            self._storages[view.storage] = flat
        return flat.as_strided(view.sizes, view.strides, flat.storage_offset() + view.offset)
