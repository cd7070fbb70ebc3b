"""The process's gRPC channels. Calls that overlap share one, and the last to end closes it.

So an idle client holds no connection: it needs no closing, and a fork inherits none.
"""

import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager

import grpc

from kernelgate._endpoint import Endpoint

_OPTIONS = (
    ("grpc.max_receive_message_length", -1),
    ("grpc.initial_reconnect_backoff_ms", 200),
    ("grpc.max_reconnect_backoff_ms", 2_000),
    # Finds a server whose machine has vanished. gRPC's servers allow a ping every 5 minutes.
    ("grpc.keepalive_time_ms", 360_000),
    ("grpc.http2.max_pings_without_data", 0),
    # The global pool would give a forked child its parent's socket.
    ("grpc.use_local_subchannel_pool", 1),
)


def _open_channel(endpoint: Endpoint) -> grpc.Channel:
    options = list(_OPTIONS)
    # Otherwise $http_proxy would take a call to loopback, and its token, off this machine.
    if endpoint.is_loopback:
        options.append(("grpc.enable_http_proxy", 0))
    if not endpoint.tls:
        return grpc.insecure_channel(endpoint.address, options)
    credentials = grpc.ssl_channel_credentials(endpoint.authorities)
    return grpc.secure_channel(endpoint.address, credentials, options)


class _Pool:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._channels: dict[Endpoint, grpc.Channel] = {}
        self._users: Counter[Endpoint] = Counter()
        # When its last channel closes, gRPC shuts down in the background, and a fork meanwhile
        # hangs. This one stays open. It is never called, so it never connects.
        self._anchor = grpc.insecure_channel("unix:/dev/null")

    @contextmanager
    def borrow(self, endpoint: Endpoint) -> Iterator[grpc.Channel]:
        with self._lock:
            if endpoint not in self._channels:
                self._channels[endpoint] = _open_channel(endpoint)
            channel = self._channels[endpoint]
            self._users[endpoint] += 1
        try:
            yield channel
        finally:
            with self._lock:
                self._users[endpoint] -= 1
                if not self._users[endpoint]:
                    del self._users[endpoint]
                    self._channels.pop(endpoint).close()


# By process. A child keeps its parent's pool untouched, since closing that would end its calls.
_pools: dict[int, _Pool] = {}


def pool() -> _Pool:
    pid = os.getpid()
    return _pools.get(pid) or _pools.setdefault(pid, _Pool())
