"""A reward function for TRL's GRPOTrainer. It does not import TRL."""

import re
import sys
from collections.abc import Sequence
from statistics import fmean
from typing import Any

from kernelgate._adapting import fill_with_means, indicators
from kernelgate._conversations import reply_text
from kernelgate._errors import RequestError
from kernelgate._scorer import Scorer

__all__ = ["KernelReward"]


class KernelReward:
    """Pass one as `reward_funcs`. The dataset's column `task_column` names each prompt's task.

    A completion without a reward gets None where TRL then leaves it out, and otherwise its group's
    mean. Making one asks the server for the reward's version, so a wrong address shows at once.
    """

    def __init__(self, scorer: Scorer | None = None, *, task_column: str = "task") -> None:
        if not isinstance(scorer, Scorer | None):
            raise RequestError(f"expected a kernelgate.Scorer, not {scorer!r:.80}")
        self.__name__ = "kernelgate"  # In TRL's logs.
        self._scorer = scorer or Scorer()
        self._task_column = task_column
        self._scorer.resolve_reward()

    def __call__(
        self, prompts: Sequence[Any], completions: Sequence[Any], **columns: Any
    ) -> list[float | None]:
        tasks = columns.get(self._task_column)
        if tasks is None or isinstance(tasks, str) or len(tasks) != len(completions):
            raise RequestError(
                f"the dataset needs a column {self._task_column!r} with each prompt's task, and "
                "remove_unused_columns must be off"
            )
        groups = [(repr(task), repr(prompt)) for task, prompt in zip(tasks, prompts, strict=True)]
        scores = self._scorer.score(zip(tasks, map(reply_text, completions), strict=True), groups)
        log_metric = columns.get("log_metric")
        if log_metric and scores:
            rows = [indicators(score) for score in scores]
            for name in rows[0]:
                log_metric(f"kernelgate/{name}", fmean(row[name] for row in rows))
        if log_extra := columns.get("log_extra"):
            log_extra("verdict", [score.verdict for score in scores])
        if _counts_none_as_zero(trainer=getattr(log_metric, "__self__", None)):
            return list(fill_with_means(scores, groups))
        return [score.reward for score in scores]


def _counts_none_as_zero(trainer: object) -> bool:
    """TRL leaves a completion out from 1.6 on, and only if every reward function gives None."""
    version = re.match(r"(\d+)\.(\d+)", getattr(sys.modules.get("trl"), "__version__", ""))
    if version and (int(version[1]), int(version[2])) < (1, 6):
        return True
    return len(getattr(trainer, "reward_funcs", ())) > 1
