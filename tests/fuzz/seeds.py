"""`seeds.py CUDA FOLDER` writes each fuzz target's first inputs, from the repository's files."""

import re
import subprocess
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
STRINGS = re.compile(r'(?:"(?:[^"\\\n]|\\.)*"\s*)+')
# As Setting in plan.cc has them, and where a recorder puts variables.
KEYS = 0x4000_0000_0000 + (16 << 30) - 512
COUNTS = 0x4000_0000_0000 + (32 << 30) - 256
SCRATCH = 0x4000_0000_0000 + 33 * (16 << 30) - 256
VARIABLE = 0x4800_0000_0000
ONE = "{ x: 1 y: 1 z: 1 }"


def texts(*patterns: str) -> list[str]:
    return [path.read_text() for pattern in patterns for path in sorted(ROOT.glob(pattern))]


def strings(*patterns: str) -> Iterator[str]:
    """The string literals of source files, with neighbours joined."""
    for text in texts(*patterns):
        for run in STRINGS.findall(text):
            yield re.sub(r'"\s+"', "", run.strip())[1:-1].replace("\\n", "\n")


def forms(name: str, columns: int, separator: str) -> Iterator[str]:
    """Each listed line of instructions, often enough to show each of its choices once."""
    for line in texts(f"tests/data/{name}")[0].splitlines():
        if not line or line.startswith("#"):
            continue
        line = re.sub(
            r"\{([abcd])(\d)\}",
            lambda m: "{" + ", ".join(f"%{m[1]}{i}" for i in range(int(m[2]))) + "}",
            line.split(" ", columns)[columns],
        )
        parts = [
            part.split(separator) if i % 2 else [part]
            for i, part in enumerate(re.split("[<>]", line))
        ]
        for turn in range(max(map(len, parts))):
            yield "".join(choices[turn % len(choices)] for choices in parts)


def plans() -> Iterator[str]:
    placeholder = "\\377" * 112 + "\\235kg\\361tma\\307" + "\\0" * 8
    yield f"""
        variables {{ name: 'v' address: {VARIABLE} bytes: 8 }}
        variables {{ name: 'w' address: {VARIABLE + 4096} bytes: 1000 }}
        scratch_bytes: 256
        tensor_maps {{ address: {VARIABLE + 4096} }}
        steps {{ memset {{ address: {VARIABLE + 4096} bytes: 1000 }} }}
        steps {{ copy {{ destination: {VARIABLE} source: {KEYS} bytes: 8 }} after: 0 }}
        steps {{ copy {{ destination: {SCRATCH} data: '{placeholder}' bytes: 128 }} }}
        steps {{ launch {{ kernel: 'mapped' grid {ONE} block {ONE}
                           parameters: '{placeholder}pointer.' }} }}"""
    cut = placeholder.removesuffix("\\0" * 4)
    yield f"""
        scratch_bytes: 256 tensor_maps {{ }}
        steps {{ copy {{ destination: {SCRATCH} data: '{cut}' bytes: 124 }} }}"""
    for text in strings("tests/devices/plan_test.cc", "tests/compiler/native_recorder_test.cc"):
        if re.match("steps |variables |scratch_bytes:", text):
            text = text.replace("launch { grid", "launch { kernel: 'k' grid")
            yield text.replace("KEYS", str(KEYS)).replace("COUNTS", str(COUNTS)).replace("ONE", ONE)


def compile_kernels(cuda: Path, folder: Path) -> None:
    for name in ("histogram", "control_flow"):
        ptx = folder / "module" / name
        subprocess.run(
            [
                cuda / "bin/nvcc",
                "-ptx",
                "-arch=sm_90a",
                "-std=c++20",
                "-lineinfo",
                "-w",
                ROOT / f"tests/kernels/{name}.cu",
                "-o",
                ptx,
            ],
            check=True,
        )
        subprocess.run(
            [cuda / "bin/ptxas", "-arch=sm_90a", ptx, "-o", folder / "elf" / name], check=True
        )


def main(cuda: Path, folder: Path) -> None:
    emulated = [text for text in strings("tests/devices/emulator*_test.cc") if ";" in text]
    sources = texts("tests/kernels/*.cu", "tests/kernels/*.hip")
    logs = list(
        strings("tests/compiler/compile_gate_test.cc", "compiler/diagnostics/diagnostics.cc")
    )
    seeds: dict[str, Sequence[str | bytes]] = {
        "module": [text for text in emulated if ".entry" in text],
        "instructions": [
            *forms("instructions.txt", 2, ","),
            *forms("matrix_instructions.txt", 3, "|"),
            *emulated,
        ],
        "plan": list(plans()),
        "task": texts("tasks/*/task.textproto", "tests/data/tasks_v1/*/task.textproto"),
        "expression": sorted(
            {
                re.sub(r"\b[A-Za-z]\w+|\b[A-JLO-Z]\b", "N", text)
                for text in strings("tasks/*/task.textproto")
                if " * " in text
            }
        ),
        "source": [*sources, *logs, sources[0].encode("utf-16")],
        # A code object is a shared library, as this is.
        "elf": [Path("/bin/true").read_bytes()],
    }
    for target, inputs in seeds.items():
        if not inputs:
            sys.exit(f"no seeds for {target}")
        (folder / target).mkdir(parents=True, exist_ok=True)
        for index, seed in enumerate(inputs):
            (folder / target / str(index)).write_bytes(
                seed.encode() if isinstance(seed, str) else seed
            )
    compile_kernels(cuda, folder)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]))
