"""What PyTorch does not offer of the CUDA driver: the judge's memory, and the harness's kernels."""

import ctypes
from ctypes import byref, c_float, c_int, c_uint64, c_void_p

POSIX_FILE_DESCRIPTOR = 1
LOCATION_DEVICE = 1
PROTECTION_READ = 1
PROTECTION_READ_WRITE = 3
EVENT_RECORD_EXTERNAL = 1

# As ReadLaunch in devices/harness.h.
READ_THREADS = 256
READ_BYTES_PER_THREAD = 64


class Driver:
    """Uses the context that PyTorch has made current, on the only visible device."""

    def __init__(self, harness: bytes) -> None:
        self._library = ctypes.CDLL("libcuda.so.1")
        self._module = c_void_p()
        self._call("cuModuleLoadData", byref(self._module), harness)
        self._read = self._function(b"kg_read")
        self._open = self._function(b"kg_open")

    def map(self, descriptor: int, size: int, writable: bool) -> int:
        handle, address, length, zero = c_uint64(), c_uint64(), c_uint64(size), c_uint64(0)
        self._call(
            "cuMemImportFromShareableHandle",
            byref(handle),
            c_void_p(descriptor),
            POSIX_FILE_DESCRIPTOR,
        )
        self._call("cuMemAddressReserve", byref(address), length, zero, zero, zero)
        self._call("cuMemMap", address, length, zero, handle, zero)
        self._call("cuMemRelease", handle)
        protection = PROTECTION_READ_WRITE if writable else PROTECTION_READ
        access = (c_int * 3)(LOCATION_DEVICE, 0, protection)
        self._call("cuMemSetAccess", address, length, access, c_uint64(1))
        return address.value

    def unmap(self, address: int, size: int) -> None:
        self._call("cuMemUnmap", c_uint64(address), c_uint64(size))
        self._call("cuMemAddressFree", c_uint64(address), c_uint64(size))

    def read(self, address: int, size: int, stream: int) -> None:
        blocks = -(-size // (READ_THREADS * READ_BYTES_PER_THREAD))
        self._launch(self._read, blocks, READ_THREADS, stream, address, size)

    def open_witness(self, key: int, readings: int, stream: int) -> None:
        self._launch(self._open, 1, 1, stream, key, readings)

    def new_event(self) -> c_void_p:
        event = c_void_p()
        self._call("cuEventCreate", byref(event), 0)
        return event

    def record(self, event: c_void_p, stream: int, in_graph: bool) -> None:
        flags = EVENT_RECORD_EXTERNAL if in_graph else 0
        self._call("cuEventRecordWithFlags", event, c_void_p(stream), flags)

    def microseconds(self, start: c_void_p, stop: c_void_p) -> float:
        milliseconds = c_float()
        self._call("cuEventElapsedTime", byref(milliseconds), start, stop)
        return 1e3 * milliseconds.value

    def _function(self, name: bytes) -> c_void_p:
        function = c_void_p()
        self._call("cuModuleGetFunction", byref(function), self._module, name)
        return function

    def _launch(
        self, kernel: c_void_p, blocks: int, threads: int, stream: int, *values: int
    ) -> None:
        words = [c_uint64(value) for value in values]
        parameters = (c_void_p * len(words))(*map(ctypes.addressof, words))
        shape = (blocks, 1, 1, threads, 1, 1)
        self._call("cuLaunchKernel", kernel, *shape, 0, c_void_p(stream), parameters, None)

    def _call(self, function: str, *arguments: object) -> None:
        code = getattr(self._library, function)(*arguments)
        if code != 0:
            raise OSError(f"{function} failed with CUDA error {code}")
