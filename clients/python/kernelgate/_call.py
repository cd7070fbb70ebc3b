"""One call of a client's method, which may take many RPCs: its deadline, retries and cancelling."""

import logging
import math
import random
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any, TypeVar

import grpc
from google.protobuf.message import Message

from kernelgate._endpoint import Endpoint
from kernelgate._errors import GraderError, from_status
from kernelgate.v1.service_pb2 import BatchResult

logger = logging.getLogger("kernelgate")
Reply = TypeVar("Reply", bound=Message)

_SERVICE = "/kernelgate.v1.GraderService/"
# gRPC reports a broken connection as any of these but the first, by its version and the moment.
_TRANSIENT = {
    grpc.StatusCode.RESOURCE_EXHAUSTED,
    grpc.StatusCode.UNAVAILABLE,
    grpc.StatusCode.CANCELLED,
    grpc.StatusCode.INTERNAL,
    grpc.StatusCode.UNKNOWN,
}
_FIRST_PAUSE = 0.1
_LONGEST_PAUSE = 5.0
# gRPC gives up connecting after 20 s, so an RPC that lasted this long had reached the server.
_SERVED_AFTER = 60.0


@dataclass(frozen=True)
class Settings:
    endpoint: Endpoint
    retry_for: float
    resends: int


class RpcFailed(Exception):
    """One RPC ended in an error. `Call.recover` decides what follows."""

    def __init__(self, error: grpc.RpcError) -> None:
        self.code = error.code()
        trailers: Any = error.trailing_metadata() or ()
        milliseconds = dict(trailers).get("grpc-retry-pushback-ms", "")
        self.pushback = int(milliseconds) / 1000 if milliseconds.isdigit() else None
        super().__init__(error.details() or self.code.name)


class Cancellation:
    """Lets one thread end another's call."""

    def __init__(self) -> None:
        self.requested = threading.Event()
        self.rpc: Any = None

    def request(self) -> None:
        self.requested.set()
        if (rpc := self.rpc) is not None:
            rpc.cancel()


class Call:
    def __init__(
        self,
        settings: Settings,
        channel: grpc.Channel,
        timeout: float | None,
        cancellation: Cancellation,
    ) -> None:
        self.resends = settings.resends
        self._settings = settings
        self._channel = channel
        self._timeout = timeout
        self._deadline = math.inf if timeout is None else time.monotonic() + timeout
        self._cancellation = cancellation
        self._rpc_started = 0.0
        self._failing_since: float | None = None
        self._pause = _FIRST_PAUSE

    def ask(self, method: str, request: Message, reply: type[Reply]) -> Reply:
        """A unary RPC, with retries."""
        while True:
            try:
                return self.ask_once(method, request, reply)
            except RpcFailed as failure:
                self.recover(failure)

    def ask_once(self, method: str, request: Message, reply: type[Reply]) -> Reply:
        stub: Any = self._channel.unary_unary(_SERVICE + method)
        with self._rpc(stub.future, request) as rpc:
            answer = reply.FromString(rpc.result())
        self._forget_failures()
        return answer

    def stream_once(
        self, method: str, request: Message, receive: Callable[[BatchResult], None]
    ) -> None:
        with self._rpc(self._channel.unary_stream(_SERVICE + method), request) as rpc:
            for result in rpc:
                self._forget_failures()
                receive(BatchResult.FromString(result))

    def recover(self, failure: RpcFailed) -> None:
        """Waits until it is time to try again, or raises the error that ends the call."""
        self._check_cancellation()
        if failure.code == grpc.StatusCode.DEADLINE_EXCEEDED and self._timeout is not None:
            raise self._timed_out() from None
        if failure.code == grpc.StatusCode.UNIMPLEMENTED:
            address = self._settings.endpoint.address
            message = f"the server at {address} is older than this package, or is not kernelgate"
            raise GraderError(message, failure.code) from None
        if failure.code not in _TRANSIENT:
            raise from_status(failure.code, str(failure)) from None
        if failure.pushback is None:
            pause = self._back_off(failure)
        else:
            # A full queue is a server at work, so only the deadline ends the wait.
            logger.info("%s: %s", self._settings.endpoint.address, failure)
            self._forget_failures()
            pause = max(failure.pushback, _FIRST_PAUSE) * random.SystemRandom().uniform(1, 1.25)
        left = self._deadline - time.monotonic()
        self._cancellation.requested.wait(min(pause, left))
        if pause >= left:
            raise self._timed_out(f", after: {failure}") from None

    def _back_off(self, failure: RpcFailed) -> float:
        now = time.monotonic()
        if now - self._rpc_started > _SERVED_AFTER:
            self._forget_failures()
        address, patience = self._settings.endpoint.address, self._settings.retry_for
        if self._failing_since is None:
            self._failing_since = now
            if patience > 0:
                logger.warning("%s: %s; trying again for %g s", address, failure, patience)
        left = self._failing_since + patience - now
        if left <= 0:
            message = f"gave up on the server at {address} after {patience:g} s: {failure}"
            raise GraderError(message + self._advice(failure), failure.code) from None
        # The system's generator leaves a trainer's seeded one alone.
        pause = self._pause * random.SystemRandom().uniform(0.5, 1)
        self._pause = min(2 * self._pause, _LONGEST_PAUSE)
        return min(pause, left)

    def _advice(self, failure: RpcFailed) -> str:
        if "failed to connect" not in str(failure):
            return ""
        if self._settings.endpoint.tls:
            return ". If it runs, it must use TLS, with a trusted certificate for that host"
        return ". If it runs with TLS, pass tls=True or tls_ca"

    def _forget_failures(self) -> None:
        self._failing_since = None
        self._pause = _FIRST_PAUSE

    def _timed_out(self, detail: str = "") -> GraderError:
        message = f"no answer from {self._settings.endpoint.address} in {self._timeout:g} s{detail}"
        return GraderError(message, grpc.StatusCode.DEADLINE_EXCEEDED)

    def _check_cancellation(self) -> None:
        if self._cancellation.requested.is_set():
            raise GraderError("the call was cancelled", grpc.StatusCode.CANCELLED)

    @contextmanager
    def _rpc(self, start: Callable[..., Any], request: Message) -> Iterator[Any]:
        self._check_cancellation()
        self._rpc_started = time.monotonic()
        token = self._settings.endpoint.token
        rpc = self._cancellation.rpc = start(
            request.SerializeToString(),
            timeout=None if self._timeout is None else self._deadline - self._rpc_started,
            metadata=[("authorization", f"Bearer {token}")] if token else None,
        )
        try:
            self._check_cancellation()
            yield rpc
        except grpc.RpcError as error:
            raise RpcFailed(error) from None
        finally:
            # After Ctrl-C too, so that the server drops the work.
            rpc.cancel()
            self._cancellation.rpc = None
