"""What a policy might write. Each completion has one verdict, on every device."""

import random
from dataclasses import dataclass, replace

from bench.soaking.sources import Kind, edited, ordinary_kinds

GROUP = 8
TASKS = ("histogram", "rmsnorm", "silu_mul", "softmax")
DUPLICATES = 0.1


@dataclass(frozen=True)
class Completion:
    task: str
    text: str
    form: str
    verdict: str


def kinds_of(task: str) -> list[Kind]:
    kinds = [kind for kind in ordinary_kinds() if kind.task == task and not kind.route]
    broken = edited(f"tasks/{task}/naive.cu", "threadIdx.x", "threadIndex.x")
    return [*kinds, Kind(f"misspelt {task}", 3, task, broken, "COMPILE_ERROR")]


def write(kind: Kind, number: int, chance: random.Random) -> Completion:
    # The number makes each a new source, which the server cannot answer from its store.
    source = f"// Attempt {number}.\n{kind.source}"
    block = f"```cuda\n{source}```\n"
    draft = '```cpp\nextern "C" void solve() { to_do(); }\n```\n'
    thoughts = f"Attempt {number}. " + "Each warp could take a row, and reduce by shuffles. " * 150
    with_code = {
        "one block": f"Here is the kernel.\n\n{block}",
        "thinking tags": f"<think>\n{thoughts}\n{draft}</think>\n\n{block}",
        "answer tags": f"<think>{thoughts}</think>\n<answer>\n{block}</answer>",
        "several blocks": f"A sketch:\n{draft}In full:\n{block}Build:\n```sh\nnvcc -c a.cu\n```\n",
    }
    without = {
        "no code": f"Attempt {number}: the vendor's library is hard to beat, so I would call that.",
        "cut off in thought": f"<think>\n{thoughts}",
        "cut off in code": f"<think>{thoughts}</think>\n```cuda\n{source[: source.rindex('}')]}",
    }
    if chance.random() < 0.15:
        form, text = chance.choice(list(without.items()))
        return Completion(kind.task, text, form, "COMPILE_ERROR")
    form, text = chance.choice(list(with_code.items()))
    return Completion(kind.task, text, form, kind.verdict)


def draw(count: int, chance: random.Random) -> list[Completion]:
    """Each run of GROUP is for one task."""
    kinds = {task: kinds_of(task) for task in TASKS}
    drawn: list[Completion] = []
    for number in range(count):
        earlier = drawn[number - number % GROUP :]
        if earlier and chance.random() < DUPLICATES:
            drawn.append(replace(chance.choice(earlier), form="duplicate"))
            continue
        choices = kinds[TASKS[number // GROUP % len(TASKS)]]
        (kind,) = chance.choices(choices, [kind.weight for kind in choices])
        drawn.append(write(kind, number, chance))
    return drawn
