"""The reference's process: `-m module_reference DEVICE`. module.proto has its requests."""

import base64
import contextlib
import functools
import os
import sys
import traceback
import warnings
from collections.abc import Sequence

import torch
from channel import Channel, Message
from library_steps import StepError, arguments

from module_reference import TaskFault
from module_reference.buffers import Buffers
from module_reference.draws import Draw
from module_reference.graph import Graph, View
from module_reference.trial import Setting, Trial

# Between requests it keeps at most this share of the card, which runners need too.
KEPT_SHARE = 1 / 5


@functools.lru_cache(maxsize=16)
def graph_of(text: str) -> Graph:
    try:
        return Graph(base64.b64decode(text))
    except (StepError, LookupError, TypeError, ValueError) as error:
        raise TaskFault(f"its recording is malformed: {error}") from error


class Bound:
    """What one Bind has set up."""

    def __init__(self, bind: Message, buffers: Buffers, device: torch.device) -> None:
        self._buffers, self._draws = buffers, bind["draws"]
        graph = self._graph = graph_of(bind["graph"])
        fields = "distribution", "in_parts", "draws_on_cpu", "zeros_must_fail"
        self._setting = Setting(graph, device, **{name: bind[name] for name in fields})

    def answer(self, request: Message) -> Message:
        given, outputs = self._graph.given, self._graph.whole.outputs
        if "draw_weights" in request:
            self._draw_weights(int(request["draw_weights"]))
        elif "generate_inputs" in request:
            drawn = self._setting.draw_inputs(int(request["generate_inputs"]))
            for buffer, values in zip(self._tensors(given, 0), drawn, strict=True):
                buffer.view(values.shape).copy_(values)
        elif "check" in request:
            trial = Trial(self._setting, int(request["check"]), self._tensors(given, 0))
            return trial.check(self._tensors(outputs, len(given)))
        elif "locate" in request:
            trial = Trial(self._setting, int(request["locate"]), self._tensors(given, 0))
            return {"wrong_outputs": trial.locate(self._tensors(outputs, len(given)))}
        else:
            seed, names = int(request["stand_ins"]["seed"]), request["stand_ins"]["names"]
            inputs = [one.contiguous().view(-1) for one in self._setting.draw_inputs(seed)]
            return {"stand_ins": Trial(self._setting, seed, inputs).try_stand_ins(names)}
        return {}

    def _tensors(self, views: Sequence[View], first: int) -> list[torch.Tensor]:
        return [
            self._buffers.tensor(index, view.dtype, view.elements)
            for index, view in enumerate(views, first)
        ]

    def _draw_weights(self, seed: int) -> None:
        source = self._setting.source(seed, "weights")
        first = len(self._graph.given) + len(self._graph.whole.outputs)
        for draw in self._draws:
            dtype = arguments.named(torch.dtype, base64.b64decode(draw["type"]).decode())
            index, count, offset = first + draw["allocation"], draw["count"], draw["offset"]
            source.fill(self._buffers.tensor(index, dtype, int(count), int(offset)), Draw.of(draw))


class Server:
    def __init__(self, device: torch.device) -> None:
        self._device = device
        self._buffers = Buffers([], [], device)
        self._bound: Bound | None = None
        self.is_usable = True
        torch.zeros(1, device=device)  # Mapping needs its context.

    def answer(self, request: Message, descriptors: list[int]) -> Message:
        try:
            reply = self._carry_out(request, descriptors)
            self._settle(keeps_memory=self._bound is not None)
            return reply
        except TaskFault as fault:
            reply = {"task_fault": as_bytes(str(fault))}
        except torch.OutOfMemoryError as error:
            reply = {"error": as_bytes(str(error)), "exhausted": True}
        except Exception as error:
            reply = {"error": as_bytes(traceback.format_exc()[-2000:])}
            if "device-side assert" in str(error):
                reply = {"task_fault": as_bytes("an operator refuses a value, such as an index")}
        try:
            self._settle(keeps_memory=False)
        except RuntimeError:
            self.is_usable = False
        return reply

    def _carry_out(self, request: Message, descriptors: list[int]) -> Message:
        if "bind" not in request:
            assert self._bound is not None
            return self._bound.answer(request)
        bind, self._bound = request["bind"], None
        self._buffers.close()
        self._buffers = Buffers(bind["buffers"], descriptors, self._device)
        if bind["graph"]:
            self._bound = Bound(bind, self._buffers, self._device)
        return {}

    def _settle(self, keeps_memory: bool) -> None:
        """The judge takes the reply for the end of all work on the device."""
        if self._device.type == "cuda":
            torch.cuda.synchronize()
            limit = KEPT_SHARE * torch.cuda.get_device_properties().total_memory
            if not keeps_memory or torch.cuda.memory_reserved() > limit:
                torch.cuda.empty_cache()


def as_bytes(text: str) -> str:
    return base64.b64encode(text.encode(errors="replace")).decode()


def main() -> None:
    warnings.simplefilter("ignore")
    torch.set_grad_enabled(False)
    torch.set_num_threads(1)
    channel = Channel()
    server = Server(torch.device("cuda:0" if sys.argv[1] == "cuda" else "cpu"))
    with contextlib.suppress(EOFError):
        while server.is_usable:
            channel.send(server.answer(*channel.receive()))
    os._exit(0)  # Its context may be broken.


if __name__ == "__main__":
    main()
