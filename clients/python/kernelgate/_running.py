"""Runs an operation, which is blocking code, for a plain caller or for a coroutine.

A coroutine's operation gets a thread. grpc.aio would need none, but it ties a channel to one event
loop, and trainers have several. The loop's own executor would cap the calls in flight at 32.
"""

import asyncio
import math
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

from kernelgate import _channels
from kernelgate._call import Call, Cancellation, Settings
from kernelgate._errors import RequestError

T = TypeVar("T")


def check_seconds(name: str, seconds: float | None) -> None:
    if seconds is not None and not (isinstance(seconds, int | float) and 0 < seconds < math.inf):
        raise RequestError(f"{name} must be a positive number of seconds or None, not {seconds!r}")


def run(
    settings: Settings,
    timeout: float | None,
    operation: Callable[[Call], T],
    cancellation: Cancellation | None = None,
) -> T:
    check_seconds("timeout", timeout)
    with _channels.pool().borrow(settings.endpoint) as channel:
        return operation(Call(settings, channel, timeout, cancellation or Cancellation()))


async def run_async(settings: Settings, timeout: float | None, operation: Callable[[Call], T]) -> T:
    cancellation = Cancellation()
    outcome: Future[T] = Future()

    def work() -> None:
        if not outcome.set_running_or_notify_cancel():
            return
        try:
            outcome.set_result(run(settings, timeout, operation, cancellation))
        except BaseException as error:
            outcome.set_exception(error)

    threading.Thread(target=work, name="kernelgate", daemon=True).start()
    try:
        return await asyncio.wrap_future(outcome)
    finally:
        cancellation.request()
