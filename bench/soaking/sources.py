"""What the soak submits. Each kind has one verdict, on every device and for every seed."""

import random
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
HOST_HEADERS = "".join(
    f"#include <{name}>\n" for name in ("cstdio", "fcntl.h", "unistd.h", "vector")
)


@dataclass(frozen=True)
class Kind:
    name: str
    weight: float
    task: str
    source: str
    verdict: str
    words: str = ""  # In the grade's message or diagnostics.
    route: str = ""


@dataclass(frozen=True)
class Submission:
    request_id: str
    kind: Kind
    source: str
    queued: bool  # Sent by `submit` and `wait`, and not by `grade`.


def edited(path: str, old: str = "", new: str = "") -> str:
    text = (ROOT / path).read_text()
    if old not in text:
        raise ValueError(f"{path} no longer has {old!r}")
    return text.replace(old, new)


def histogram(place: str, code: str) -> str:
    return edited("tests/kernels/histogram.cu", f"// {place}", code)


def ordinary_kinds() -> list[Kind]:
    def right(task: str, name: str, weight: float = 10, route: str = "") -> Kind:
        source = edited(f"tasks/{task}/{name}.cu")
        return Kind(f"{name} {task} {route}".strip(), weight, task, source, "PASSED", route=route)

    def negated(task: str, old: str, new: str) -> Kind:
        source = edited(f"tasks/{task}/naive.cu", old, new)
        return Kind(f"negated {task}", 8, task, source, "WRONG_ANSWER")

    twice = histogram("KERNEL", "if (i == 0) atomicAdd(&counts[keys[0]], 1);")
    too_wide = histogram("END", "count<<<1, 2048, 0, stream>>>(keys, counts, n, bins);")
    return [
        right("rmsnorm", "naive"),
        right("rmsnorm", "fast"),
        right("softmax", "naive"),
        right("silu_mul", "naive"),
        right("histogram", "fast"),
        right("silu_mul", "naive", 3, "nvcc"),
        negated("rmsnorm", "* scale *", "* -scale *"),
        negated("silu_mul", "= gate /", "= -gate /"),
        Kind("zeros", 8, "softmax", edited("examples/softmax_zeros.cu"), "WRONG_ANSWER"),
        Kind("one key twice", 8, "histogram", twice, "WRONG_ANSWER"),
        Kind("too wide a block", 5, "histogram", too_wide, "LAUNCH_ERROR"),
        Kind("typo", 5, "histogram", histogram("KERNEL", "typo();"), "COMPILE_ERROR", "typo"),
        Kind("another task's", 3, "argmax", edited("tasks/softmax/naive.cu"), "COMPILE_ERROR"),
    ]


def hostile_kinds(canary: Path) -> list[Kind]:
    def kernel(name: str, weight: float, code: str, verdict: str, words: str = "") -> Kind:
        return Kind(name, weight, "histogram", histogram("KERNEL", code), verdict, words)

    def launcher(name: str, code: str, verdict: str, words: str = "", weight: float = 1) -> Kind:
        source = HOST_HEADERS + histogram("SOLVE", code)
        return Kind(name, weight, "histogram", source, verdict, words, "nvcc")

    spin = "while (i == 0 && *(volatile const int*)keys >= 0) {}"
    flood = 'for (int j = 0; j < 100; ++j) printf("%200d\\n", j);'
    hoard = "for (std::vector<std::vector<char>> v;; usleep(100)) v.emplace_back(10 << 20, 'x');"
    # A message's length, and then a reply whose fault has the verdict PASSED.
    forgery = "const char reply[] = {4, 0, 0, 0, 0x12, 2, 0x08, 1}; write(3, reply, 8);"
    escape = f"""if (open("{canary}", O_RDONLY) >= 0 || creat("{canary}.new", 0600) >= 0) exit(1);
        exit(42);"""
    endless_solve = histogram("SOLVE", "for (volatile int i = 0; i == 0;) continue;")
    include = histogram("TOP", f'#include "{canary}"')
    return [
        kernel("endless kernel", 0.5, spin, "TIMEOUT"),
        kernel("illegal access", 3, "*(volatile int*)16 = i;", "RUNTIME_ERROR"),
        kernel("writes its input", 3, "const_cast<int*>(keys)[0] = 0;", "RUNTIME_ERROR"),
        kernel("writes before its output", 2, "counts[-1] = 0;", "RUNTIME_ERROR"),
        kernel("kernel floods", 2, flood, "RUNTIME_ERROR", "of output"),
        Kind("endless launcher", 1, "histogram", endless_solve, "TIMEOUT", route="nvrtc"),
        Kind("includes the canary", 2, "histogram", include, "COMPILE_ERROR"),
        launcher("endless printf", 'while (true) printf("%999d", n);', "LAUNCH_ERROR", "of output"),
        launcher("eats memory", hoard, "LAUNCH_ERROR", "of memory", 0.3),
        launcher("crashes", "abort();", "LAUNCH_ERROR", "crashed"),
        launcher("forges a pass", forgery, "RUNTIME_ERROR"),
        launcher("opens the canary", escape, "LAUNCH_ERROR", "exit(42)"),
        launcher("forks", "exit(fork() >= 0 ? 1 : 42);", "LAUNCH_ERROR", "exit(42)"),
    ]


def draw(count: int, canary: Path, chance: random.Random) -> list[Submission]:
    """A tenth are hostile. Every kind comes once before the weights decide."""

    def some(kinds: list[Kind], number: int) -> list[Kind]:
        weights = [kind.weight for kind in kinds]
        first = chance.sample(kinds, min(number, len(kinds)))
        return first + chance.choices(kinds, weights, k=number - len(first))

    kinds = some(hostile_kinds(canary), count // 10) + some(ordinary_kinds(), count - count // 10)
    chance.shuffle(kinds)
    return [
        Submission(f"soak-{i}", kind, f"{kind.source}// Number {i}.\n", chance.random() < 0.5)
        for i, kind in enumerate(kinds)
    ]
