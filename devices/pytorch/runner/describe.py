"""Prints PyTorch's version and "cuda" or "cpu", without the seconds that importing it takes."""

import importlib.util
import runpy
import sys
from pathlib import Path

LEAST_VERSION = (2, 11)


def main() -> None:
    spec = importlib.util.find_spec("torch")
    if spec is None or spec.origin is None:
        sys.exit("torch is not installed")
    facts = runpy.run_path(str(Path(spec.origin).with_name("version.py")))
    version = facts["__version__"]
    if tuple(map(int, version.split(".")[:2])) < LEAST_VERSION:
        sys.exit("torch {} is older than {}.{}".format(version, *LEAST_VERSION))
    print(version, "cuda" if facts["cuda"] else "cpu")


if __name__ == "__main__":
    main()
