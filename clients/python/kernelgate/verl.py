"""Reward functions for verl, whose `ground_truth` is the task's name. It does not import verl.

`reward_kwargs` may hold any argument of kernelgate.Client or kernelgate.Scorer. Every result has
the same keys. verl has no value for "no reward", so the functions for one sample then raise, which
its trainer takes as a failed rollout.
"""

from collections.abc import Sequence
from typing import Any

from kernelgate._adapting import configured_scorer, fill_with_means, indicators, why_no_reward
from kernelgate._errors import RequestError
from kernelgate._scorer import Score, Scorer

__all__ = ["compute_score", "compute_score_async", "compute_score_batch"]

# verl adds these when it also runs a reward model.
_NOT_OURS = ("reward_router_address", "reward_model_tokenizer")


def compute_score(
    data_source: object,
    solution_str: str,
    ground_truth: str,
    extra_info: object = None,
    **options: Any,
) -> dict[str, float]:
    """Scores one sample."""
    return _result_alone(*_scorer(options).score([(ground_truth, solution_str)]))


async def compute_score_async(
    data_source: object,
    solution_str: str,
    ground_truth: str,
    extra_info: object = None,
    **options: Any,
) -> dict[str, float]:
    """The same for verl's reward loop, which then has all of its samples in flight at once."""
    return _result_alone(*await _scorer(options).score_async([(ground_truth, solution_str)]))


def compute_score_batch(
    data_sources: object,
    solution_strs: Sequence[str],
    ground_truths: Sequence[str],
    extra_infos: object = None,
    **options: Any,
) -> list[dict[str, float]]:
    """For the reward manager `batch`. A sample without a reward gets the mean of its task's."""
    if len(solution_strs) != len(ground_truths):
        raise RequestError(f"{len(solution_strs)} solutions have {len(ground_truths)} tasks")
    scores = _scorer(options).score(zip(ground_truths, solution_strs, strict=True))
    return list(map(_result, scores, fill_with_means(scores, ground_truths)))


def _scorer(options: dict[str, Any]) -> Scorer:
    return configured_scorer({k: v for k, v in options.items() if k not in _NOT_OURS})


def _result_alone(score: Score) -> dict[str, float]:
    if score.reward is None:
        raise why_no_reward(score)
    return _result(score, score.reward)


def _result(score: Score, reward: float) -> dict[str, float]:
    flags = indicators(score)
    # verl reports `acc` as validation's main figure.
    return {"score": reward, "acc": flags.pop("passed"), **flags}
