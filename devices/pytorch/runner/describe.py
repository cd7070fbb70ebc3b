"""Prints PyTorch's version, without the seconds that importing it takes.

After a space comes "cuda", or else what keeps it from a GPU, in words that follow its name.
"""

import importlib.util
import runpy
import sys
from pathlib import Path

LEAST_VERSION = (2, 11)


def has_cuda_bindings() -> bool:
    try:
        return importlib.util.find_spec("cuda.bindings.driver") is not None
    except ImportError:
        return False


def describe_gpu_support(cuda_version: str | None) -> str:
    if not cuda_version:
        return "was built without CUDA"
    if has_cuda_bindings():
        return "cuda"
    major = cuda_version.split(".")[0]
    return f"needs the package cuda-bindings on a GPU (pip install 'cuda-bindings=={major}.*')"


def main() -> None:
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        sys.exit("torch is not installed")
    facts = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    version = facts["__version__"]
    if tuple(map(int, version.split(".")[:2])) < LEAST_VERSION:
        sys.exit("torch {} is older than {}.{}".format(version, *LEAST_VERSION))
    print(version, describe_gpu_support(facts["cuda"]))


if __name__ == "__main__":
    main()
