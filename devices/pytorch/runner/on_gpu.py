"""Times a call as a submission is timed: one graph that evicts L2 and runs between two events.

PyTorch allocates its own results. Their copy to the judge's buffers comes after the stop event.
"""

import types
import warnings

import torch
from channel import Message
from driver import Driver
from solution import Call


class GpuPlayer:
    def __init__(self, harness: bytes) -> None:
        self._stream = torch.cuda.Stream()  # type: ignore[no-untyped-call]
        torch.cuda.set_stream(self._stream)
        cache_bytes = torch.cuda.get_device_properties().L2_cache_size
        self._ballast = torch.zeros(3 * cache_bytes, dtype=torch.uint8, device="cuda")
        self._key = torch.zeros(2, dtype=torch.int64, pin_memory=True)
        self._readings = torch.zeros(3, dtype=torch.int64, device="cuda")
        self._driver = Driver(harness)
        self._start = self._driver.new_event()
        self._stop = self._driver.new_event()
        self._mapped: list[tuple[int, int]] = []
        self._is_prepared = False
        self._graph: torch.cuda.CUDAGraph | None = None
        self._results: list[torch.Tensor] = []

    def map(self, descriptor: int, size: int, writable: bool) -> torch.Tensor:
        address = self._driver.map(descriptor, size, writable)
        self._mapped.append((address, size))
        interface = {"shape": (size,), "typestr": "|u1", "data": (address, False), "version": 2}
        return torch.as_tensor(types.SimpleNamespace(__cuda_array_interface__=interface))

    def release(self) -> None:
        torch.cuda.synchronize()
        self._is_prepared, self._graph, self._results = False, None, []
        torch.cuda.empty_cache()
        while self._mapped:
            self._driver.unmap(*self._mapped.pop())

    def play(self, call: Call) -> Message:
        if not self._is_prepared:
            self._graph = self._capture(call) if self._warm_up(call) else None
            self._is_prepared = True
        if self._graph is None:
            self._issue(call, in_graph=False)
        else:
            self._graph.replay()
        call.deliver(self._results)
        torch.cuda.synchronize()
        time = self._driver.microseconds(self._start, self._stop)
        return {"time_us": time, "uncaptured": self._graph is None}

    def is_usable(self) -> bool:
        """False after an error that ruins the context."""
        try:
            torch.cuda.synchronize()
        except RuntimeError:
            return False
        return True

    def _issue(self, call: Call, in_graph: bool) -> None:
        stream = self._stream.cuda_stream
        self._driver.read(self._ballast.data_ptr(), len(self._ballast), stream)
        # PyTorch needs no witness, but the kernel before the start event has a part in every time.
        self._driver.open_witness(self._key.data_ptr(), self._readings.data_ptr(), stream)
        self._driver.record(self._start, stream, in_graph)
        self._results = call.run()
        self._driver.record(self._stop, stream, in_graph)

    def _warm_up(self, call: Call) -> bool:
        """Lets libraries and compilers settle. Returns whether the call never waits for the GPU."""
        saved = [tensor.clone() for tensor in call.state]
        call.run()
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn")
            try:
                call.run()
            finally:
                torch.cuda.set_sync_debug_mode("default")
        for tensor, before in zip(call.state, saved, strict=True):
            tensor.copy_(before)
        return not any("called a synchronizing" in str(one.message) for one in caught)

    def _capture(self, call: Call) -> torch.cuda.CUDAGraph | None:
        graph = torch.cuda.CUDAGraph()
        try:
            with torch.cuda.graph(graph, stream=self._stream):
                self._issue(call, in_graph=True)
        except RuntimeError:
            return None
        return graph
