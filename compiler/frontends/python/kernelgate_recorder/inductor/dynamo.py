"""Dynamo under the recorder's dispatch mode. What it cannot trace is recorded as eager calls."""

import contextlib
import gc
import os
import tempfile
from collections.abc import Iterator
from typing import Any

import torch
from torch._C import DispatchKey
from torch._dynamo import convert_frame
from torch._dynamo.device_interface import CudaInterface
from torch._dynamo.repro import after_aot
from torch._inductor import async_compile, config
from torch._inductor.runtime import triton_compat
from torch.utils import _python_dispatch

from kernelgate_recorder import dispatch, errors, trace

# What `dispatch.recording()` turns off.
AUTOGRAD_KEYS = (
    DispatchKey.AutogradFunctionality,
    DispatchKey.AutogradOther,
    DispatchKey.AutogradNestedTensor,
)


def install() -> None:
    _allow_the_recorder()
    _do_without_a_device()
    _do_without_caches_and_processes()
    gc.set_threshold(100_000)


def _allow_the_recorder() -> None:
    """Dynamo is to compile although the mode is on, and never the mode's own code."""
    recorder: Any = dispatch.Recorder
    recorder.ignore_compile_internals = classmethod(lambda _: True)
    recorder.__torch_dispatch__ = torch._dynamo.disable(recorder.__torch_dispatch__)
    _python_dispatch._is_in_any_mode_without_ignore_compile_internals = False
    torch._C._dynamo.guards.set_is_in_mode_without_ignore_compile_internals(False)
    # Guards are made outside this function, and so are for the keys that calls will have.
    vars(convert_frame).update(compile_frame=_with_autograd_keys()(convert_frame.compile_frame))


@contextlib.contextmanager
def _with_autograd_keys() -> Iterator[None]:
    """They take operators such as `linear` apart, as they do for any other torch.compile."""
    with torch._C._PreserveDispatchKeyGuard():
        for key in AUTOGRAD_KEYS:
            torch._C._dispatch_tls_set_dispatch_key_excluded(key, False)
        yield


def _do_without_a_device() -> None:
    # It has kept the functions that torch.cuda had before the recorder replaced them.
    interface: Any = CudaInterface
    for name in ("current_device", "get_device_properties", "synchronize", "current_stream"):
        setattr(interface, name, staticmethod(getattr(torch.cuda, name)))
    interface.exchange_device = interface.maybe_exchange_device = staticmethod(lambda device: 0)
    # Dynamo needs this and torch.cuda's to be two functions.
    vars(torch.accelerator).update(current_stream=lambda device=None: torch.cuda.current_stream())
    vars(torch.cuda).update(get_rng_state=torch.get_rng_state, set_rng_state=lambda state: None)
    if trace.current().target["emulated"]:
        # Its library steps run on the CPU, which has none of CUDA's attention operators.
        torch.backends.cuda.enable_flash_sdp(False)
        torch.backends.cuda.enable_mem_efficient_sdp(False)
        torch.backends.cuda.enable_cudnn_sdp(False)


def _do_without_caches_and_processes() -> None:
    os.environ["TORCHINDUCTOR_CACHE_DIR"] = tempfile.mkdtemp(prefix=errors.GENERATED)
    config.fx_graph_cache = config.autotune_local_cache = False
    torch._functorch.config.enable_autograd_cache = False
    config.compile_threads = 1
    # The two keys would hash all of PyTorch and Triton.
    vars(async_compile).update(torch_key=lambda: b"", _set_triton_ptxas_path=lambda: None)
    vars(triton_compat).update(triton_key=lambda: "")
    vars(after_aot).update(save_graph_repro=lambda *_, **__: None)  # It runs nvcc, for a log.
