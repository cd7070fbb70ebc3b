"""One seed's weights and inputs, and the check of results against them."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from module_reference import TaskFault, comparison
from module_reference.arithmetics import Narrow, Noisy, Wide
from module_reference.comparison import Output, Verdict
from module_reference.draws import Source
from module_reference.evaluation import Arithmetic, Evaluation
from module_reference.graph import Forward, Graph, View
from module_reference.locate import WrongElements

# Samples of the noise, each as the number of its errors and their gain. Where a result is smooth,
# the gain changes nothing. Where it jumps, as at a tie, large errors of both signs find the jump.
SAMPLES = (
    *((number, 1) for number in range(12)),
    *((number, gain) for number in range(12, 18) for gain in (4, -4)),
)

Tensors = Sequence[torch.Tensor]  # One for each input or output, flat.


@dataclass(frozen=True)
class Setting:
    """As ReferenceRequest.Bind."""

    graph: Graph
    device: torch.device
    distribution: str
    in_parts: bool
    draws_on_cpu: bool
    zeros_must_fail: bool

    def source(self, seed: int, stream: str) -> Source:
        device = torch.device("cpu") if self.draws_on_cpu else self.device
        return Source(device, seed, stream, self.distribution)

    def draw_inputs(self, seed: int, stream: str = "inputs") -> list[torch.Tensor]:
        """With their shapes."""
        evaluation = Evaluation(
            self.graph, self.device, Arithmetic(), {}, self.source(seed, stream)
        )
        return evaluation.run(self.graph.inputs, self.graph.given)


class Trial:
    def __init__(self, setting: Setting, seed: int, inputs: Tensors) -> None:
        self._setting, self._seed, self._inputs = setting, seed, inputs
        graph = self._graph = setting.graph
        self._forward: Forward = graph.part if setting.in_parts else graph.whole
        self.parts = graph.whole.outputs[0].elements // self._forward.outputs[0].elements
        self._weights = self._draw_weights()

    def check(self, outputs: Tensors) -> dict[str, Any]:
        """Gives the fields of a ReferenceReply."""
        verdicts: list[Verdict] = []
        reply: dict[str, Any] = {"checked_elements": 0}
        proves_nothing = self._setting.zeros_must_fail
        for part in range(self.parts):
            actual = [one.chunk(self.parts)[part] for one in outputs]
            expected, (found,) = self.judge(part, [actual])
            verdicts += found
            reply["checked_elements"] += sum(map(len, actual))
            failed = next((at for at, one in enumerate(found) if one.share > 1), None)
            if failed is not None:
                mismatch = comparison.describe_mismatch(expected[failed], actual[failed])
                mismatch["index"][0] += part * len(actual[failed])
                reply["mismatch"] = {**mismatch, "output": str(failed)}
                break
            proves_nothing = proves_nothing and all(map(comparison.admits_zeros, expected))
            del expected
        if proves_nothing and "mismatch" not in reply:
            raise TaskFault("with this seed, zeros would pass for its result; try another")
        return reply | {
            "max_error": min(max(one.element_share for one in verdicts), comparison.HOPELESS),
            "rms_error": max(one.rms_error for one in verdicts),
            "tolerance_share": max(one.share for one in verdicts),
        }

    def locate(self, outputs: Tensors) -> list[dict[str, Any]]:
        """Gives a WrongOutput for each output, right or wrong."""
        device = self._setting.device
        wrong = [WrongElements(one.sizes, self._seed, device) for one in self._graph.whole.outputs]
        for part in range(self.parts):
            actual = [one.chunk(self.parts)[part] for one in outputs]
            expected, _ = self.judge(part, [actual])
            for elements, output, values in zip(wrong, expected, actual, strict=True):
                elements.add(output, values)
            del expected
        return [one.summarize() for one in wrong]

    def try_stand_ins(self, names: Sequence[str]) -> list[float]:
        """Gives their shares of the tiles' tolerance, on one part of the batch.

        A module on which they often fail only by the elements' own noise is so chaotic that honest
        answers fail it too.
        """
        part = min(1, self.parts - 1)
        _, verdicts = self.judge(part, [self._stand_in(name, part) for name in names])
        return [max(one.tile_share for one in found) for found in verdicts]

    def judge(
        self, part: int, candidates: Sequence[Tensors]
    ) -> tuple[list[Output], list[list[Verdict]]]:
        """Samples the noise until more would change no candidate's verdict."""
        given = self._given(self._inputs, part)
        expected = [
            comparison.output_for(exact, view.dtype)
            for exact, view in zip(self._run(Wide(), given), self._forward.outputs, strict=True)
        ]
        errors: list[list[Any]] = [
            [output.errors_of(actual) for output, actual in zip(expected, one, strict=True)]
            for one in candidates
        ]
        for samples, (number, gain) in enumerate(SAMPLES):
            so_far = [
                [output.judge(each) for output, each in zip(expected, one, strict=True)]
                for one in errors
            ]
            if all(_is_settled(one, samples) for one in so_far):
                return expected, so_far
            noisy = self._run(Noisy(self._setting.device, self._seed, number, gain), given)
            for output in expected:
                output.add_sample(noisy.pop(0), gain)
        return expected, [
            [
                output.judge_allowing_for_chaos(actual)
                for output, actual in zip(expected, one, strict=True)
            ]
            for one in candidates
        ]

    def _draw_weights(self) -> dict[int, torch.Tensor]:
        graph, setting = self._graph, self._setting
        made = {view.storage for step in graph.weights for view in step.results}
        views = [
            View(storage, 0, (elements,), (1,), dtype, True)
            for storage, (dtype, elements) in enumerate(graph.storages)
            if storage in made
        ]
        source = setting.source(self._seed, "weights")
        values = Evaluation(graph, setting.device, Arithmetic(), {}, source).run(
            graph.weights, views
        )
        return {view.storage: value for view, value in zip(views, values, strict=True)}

    def _given(self, inputs: Tensors, part: int) -> dict[int, torch.Tensor]:
        given = dict(self._weights)
        for storage, values in zip(self._forward.arguments, inputs, strict=True):
            is_sliced = self._graph.storages[storage][1] < len(values)
            given[storage] = values.chunk(self.parts)[part] if is_sliced else values
        return given

    def _run(
        self,
        arithmetic: Arithmetic,
        given: Mapping[int, torch.Tensor],
        forward: Forward | None = None,
    ) -> list[torch.Tensor]:
        forward = forward or self._forward
        evaluation = Evaluation(self._graph, self._setting.device, arithmetic, given)
        return [one.contiguous().view(-1) for one in evaluation.run(forward.steps, forward.outputs)]

    def _stand_in(self, name: str, part: int) -> Tensors:
        if name == "zeros":
            return [
                torch.zeros(1, dtype=view.dtype, device=self._setting.device).expand(view.elements)
                for view in self._forward.outputs
            ]
        if name == "stale":
            others = self._setting.draw_inputs(self._seed, "other inputs")
            flat = [one.contiguous().view(-1) for one in others]
            return self._run(Arithmetic(), self._given(flat, part))
        if name == "narrow":
            return self._run(Narrow(), self._given(self._inputs, part))
        return self._run_with_other_parts_changed(part)

    def _run_with_other_parts_changed(self, part: int) -> Tensors:
        given, whole = dict(self._weights), self._graph.whole
        for storage, sliced, values in zip(
            whole.arguments, self._forward.arguments, self._inputs, strict=True
        ):
            given[storage] = values
            if self._graph.storages[sliced][1] < len(values):
                given[storage] = values * -2 if values.is_floating_point() else values.clone()
                given[storage].chunk(self.parts)[part].copy_(values.chunk(self.parts)[part])
        return [
            one.chunk(self.parts)[part].clone() for one in self._run(Arithmetic(), given, whole)
        ]


def _is_settled(verdicts: Sequence[Verdict], samples: int) -> bool:
    """Whether all outputs pass, or one is so widely wrong that more samples could not excuse it."""

    def is_lost(verdict: Verdict) -> bool:
        error = verdict.typical_error / verdict.rms_limit
        # In few tiles, one element behind a pole can make the typical error.
        is_far = error > 30 and verdict.own_noise_share > 1
        # A NaN is wrong at once, but without samples the right elements would be called wrong too.
        if samples >= 4 and (is_far or math.isinf(verdict.element_share)):
            return True
        # In few tiles, a sample may be small by chance.
        return verdict.tiles >= 16 and (
            (samples >= 2 and error > 8) or (samples >= 6 and error > 1)
        )

    return all(one.share <= 1 for one in verdicts) or any(map(is_lost, verdicts))
