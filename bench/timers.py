"""Sets kernelgate's times against CUPTI's, and against kernels whose duration is known.

    python3 bench/timers.py [PROGRAM]

It needs an NVIDIA GPU, nvcc, and PyTorch, whose profiler is CUPTI. There each kernel is built by
plain nvcc, launched by its own `solve` on PyTorch's buffers, and timed from its first start to its
last end. That leaves out the launch, which kernelgate's time has.
"""

import ctypes
import json
import statistics
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import torch

ROOT = Path(__file__).resolve().parent.parent
LAUNCHES = 30
SPIN = """
__global__ void scale(const float* x, float* y, int n, float factor) {
  unsigned long long start, now;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(start));
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n) y[i] = factor * x[i];
  do asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
  while (now - start < NANOSECONDS);
}
extern "C" void solve(const float* x, float* y, int n, float factor, cudaStream_t stream) {
  scale<<<(n + 127) / 128, 128, 0, stream>>>(x, y, n, factor);
}
"""

Argument = torch.Tensor | int | float


def graded(program: str, task: str, file: Path, case: int, work: Path) -> float:
    command = [program, "grade", task, str(file), "--json", "--route=nvcc", "--baseline=naive"]
    command += [f"--db={work / 'grades.db'}", f"--tasks={ROOT / 'tests/data/tasks_v1'}"]
    grade = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return float(grade["timing"]["cases"][case]["time"]["median_us"])


def as_c(argument: Argument) -> object:
    if isinstance(argument, torch.Tensor):
        return ctypes.c_void_p(argument.data_ptr())
    return ctypes.c_float(argument) if isinstance(argument, float) else ctypes.c_int(argument)


def profiled(file: Path, arguments: Sequence[Argument], work: Path) -> float:
    library = work / f"{file.parent.name}-{file.stem}.so"
    build = ["nvcc", "-O3", "-std=c++20", "-arch=native", "-shared", "-Xcompiler=-fPIC"]
    subprocess.run([*build, str(file), "-o", str(library)], check=True)
    solve = ctypes.CDLL(str(library)).solve
    ballast = torch.zeros(64 << 20, device="cuda")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]) as profile:
        for _ in range(LAUNCHES):
            # Reading it empties L2, and lasts until all of `solve` is queued.
            for _ in range(4):
                ballast.amax()
            solve(*map(as_c, arguments), ctypes.c_void_p(0))
            ballast[:1].neg_()
            torch.cuda.synchronize()
    trace = work / "trace.json"
    profile.export_chrome_trace(str(trace))
    events = json.loads(trace.read_text())["traceEvents"]
    on_gpu = sorted(
        (e for e in events if e.get("cat") in ("kernel", "gpu_memset")), key=lambda e: e["ts"]
    )
    spans: list[float] = []
    start = end = 0.0
    for event in on_gpu:
        if "reduce_kernel" in event["name"]:
            start = 0.0
        elif "neg_kernel" in event["name"]:
            spans.append(end - start)
        else:
            start = start or event["ts"]
            end = event["ts"] + event["dur"]
    return statistics.median(spans)


def main() -> None:
    program = sys.argv[1] if len(sys.argv) > 1 else "build/bin/kernelgate"
    x, w, y = (torch.randn(4096, 4096, device="cuda").bfloat16() for _ in range(3))
    keys = torch.randint(4096, (1 << 26,), device="cuda", dtype=torch.int32)
    counts = torch.zeros(4096, device="cuda", dtype=torch.int32)
    vector = torch.randn(2, 1000, device="cuda")
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        kernels: list[tuple[str, Path, int, Sequence[Argument]]] = [
            ("rmsnorm", ROOT / "tasks/rmsnorm/fast.cu", 3, (x, w, y, 4096, 4096, 1e-5)),
            ("histogram", ROOT / "tasks/histogram/fast.cu", 1, (keys, counts, 1 << 26, 4096)),
            ("gemm", ROOT / "tasks/gemm/mma.cu", 3, (x, w, y, 4096, 4096, 4096)),
        ]
        for microseconds in (10, 1000):
            spin = work / f"spin_{microseconds}_us.cu"
            spin.write_text(SPIN.replace("NANOSECONDS", str(1000 * microseconds)))
            kernels.append(("scale", spin, 0, (vector[0], vector[1], 1000, 3.0)))
        print(f"{torch.cuda.get_device_name()}, microseconds: kernelgate, CUPTI, difference")
        for task, file, case, arguments in kernels:
            ours, theirs = graded(program, task, file, case, work), profiled(file, arguments, work)
            print(f"{task:10} {file.name:16} {ours:8.2f} {theirs:8.2f} {ours - theirs:+6.2f}")


if __name__ == "__main__":
    main()
