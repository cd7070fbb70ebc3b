"""See bench/batch."""

import argparse
import math
import random
import signal
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import kernelgate
from bench.batching.completions import GROUP, Completion, draw
from bench.soaking.server import Server
from bench.soaking.sources import ROOT


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/batch")
    parser.add_argument("program", nargs="?", type=Path, default=ROOT / "build/bin/kernelgate")
    parser.add_argument("--device", default="auto")
    parser.add_argument("--count", type=int, default=768)
    parser.add_argument("--baseline", default="naive")
    parser.add_argument("--reward", default="", help="by default the server's")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    if arguments.count < 1:
        parser.error("--count must be at least 1")
    if not arguments.program.is_file():
        parser.error(f"there is no program {arguments.program}")
    return arguments


def faults(completions: list[Completion], scores: list[kernelgate.Score]) -> Iterator[str]:
    ids: dict[tuple[str, str], int] = {}
    rewards: dict[tuple[int, str], float] = {}
    for number, (sent, score) in enumerate(zip(completions, scores, strict=True)):
        name = f"completion {number} ({sent.task}, {sent.form})"
        grade, reward, function = score.grade, score.reward, score.function
        if grade is None or reward is None or score.verdict != sent.verdict:
            detail = grade.message if grade else score.error
            yield f"{name} is {score.verdict} with reward {reward}, not {sent.verdict}: {detail}"
            continue
        if grade.task != sent.task or not grade.feedback:
            yield f"{name} has a grade for {grade.task}, with the feedback {grade.feedback!r}"
        if ids.setdefault((sent.task, sent.text), grade.id) != grade.id:
            yield f"{name} does not share the submission of its equal"
        most = function.most if function.HasField("most") else math.inf
        passed = sent.verdict == "PASSED"
        if not (function.least < reward <= most if passed else reward == function.least):
            yield f"{name} is {score.verdict}, but has the reward {reward}"
        if passed and rewards.setdefault((number // GROUP, grade.code_sha256), reward) != reward:
            yield f"{name} has another reward than the same machine code in its group"


def describe(completions: list[Completion], scores: list[kernelgate.Score]) -> None:
    def tally(counts: Counter[str]) -> str:
        return ", ".join(f"{count} {name}" for name, count in counts.most_common())

    print("forms:", tally(Counter(completion.form for completion in completions)))
    print("verdicts:", tally(Counter(score.verdict for score in scores)))
    print("submissions:", len({score.grade.id for score in scores if score.grade}))
    print("rewards:", tally(Counter(f"{s.function.name}@{s.function.version}" for s in scores)))
    right: dict[str, list[float]] = {}
    for completion, score in zip(completions, scores, strict=True):
        if score.verdict == "PASSED" and score.reward is not None:
            right.setdefault(completion.task, []).append(score.reward)
    for task, values in right.items():
        print(f"  {task}: {len(values)} right, from {min(values):.3f} to {max(values):.3f}")


def main() -> int:
    arguments = parse_arguments()
    completions = draw(arguments.count, random.Random(arguments.seed))
    with tempfile.TemporaryDirectory() as folder:
        server = Server(arguments.program, arguments.device, Path(folder))
        try:
            print("device:", server.device_name.strip(), flush=True)
            scorer = kernelgate.Scorer(
                kernelgate.Client(server.address, token="", retry_for=10),
                reward=arguments.reward,
                baseline=arguments.baseline,
                allow_emulator=True,
                progress=find_spec("tqdm") is not None,
            )
            start = time.monotonic()
            scores = scorer.score(
                [(completion.task, completion.text) for completion in completions],
                groups=[number // GROUP for number in range(len(completions))],
            )
            seconds = time.monotonic() - start
        except kernelgate.Error as error:
            print(f"FAILED: {error}\n{server.log.read_text()[-2000:]}")
            return 1
        finally:
            server.stop(signal.SIGTERM)
    megabytes = sum(len(completion.text) for completion in completions) / 1e6
    rate = len(scores) / seconds
    print(f"{len(scores)} completions, {megabytes:.1f} MB, in {seconds:.1f} s: {rate:.1f} a second")
    describe(completions, scores)
    found = list(faults(completions, scores))
    for fault in found[:20]:
        print(fault)
    print(f"FAILED: {len(found)} faults" if found else "PASSED: every verdict and reward fits")
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
