import math

import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env
from support import NO_CODE, RIGHT, TASK, TYPO, UNSUPPORTED, WRONG, reply

from kernelgate import GraderError, RequestError, Scorer
from kernelgate.gym import KernelEnv


@pytest.mark.filterwarnings("error")
def test_gymnasiums_checker(scorer):
    env = gymnasium.make("kernelgate.gym:Kernelgate-v0", scorer=scorer)
    assert check_env(env.unwrapped) is None


def test_feedback_leads_to_the_best_reward(scorer):
    env = KernelEnv(scorer)
    prompt, info = env.reset(options={"task": TASK})
    assert prompt.startswith(f"# {TASK}") and info == {"task": TASK}
    feedback, *outcome, info = env.step(reply(TYPO))
    assert "misspelt" in feedback
    assert (outcome, info["verdict"]) == ([0, False, False], "COMPILE_ERROR")
    _, *outcome, info = env.step(reply(RIGHT))
    assert (outcome, info["turn"]) == ([1, True, False], 2)
    with pytest.raises(gymnasium.error.ResetNeeded):
        env.step(NO_CODE)


def test_the_return_is_the_best_reward(scorer, relay):
    values = iter([0.25, 0.75, 0.5, 0.75])

    def invent(request, answer, context):
        answer.rewards[0].value = next(values)

    relay.hooks["ScoreGrades"] = invent
    env = KernelEnv(scorer, tasks=[TASK], max_turns=4)
    env.reset()
    steps = [env.step(reply(RIGHT)) for _ in range(4)]
    assert [step[1] for step in steps] == [0.25, 0.5, 0, 0]
    assert [step[2:4] for step in steps] == [(False, False)] * 3 + [(False, True)]


def test_unsupported_is_a_turn_like_any_wrong_one(scorer):
    env = KernelEnv(scorer, tasks=[TASK])
    env.reset()
    _, *outcome, info = env.step(reply(UNSUPPORTED))
    assert (outcome, info["score"]) == ([0, False, False], 0)


def test_no_reward_truncates():
    env = KernelEnv(Scorer(allow_emulator=True, unsupported_as_wrong=False), tasks=[TASK])
    env.reset()
    _, _, terminated, truncated, info = env.step(reply(UNSUPPORTED))
    assert (terminated, truncated, info["scored"]) == (False, True, False)
    assert math.isnan(info["score"])


def test_a_grader_failure_raises_and_costs_no_turn(scorer, relay):
    env = KernelEnv(scorer, tasks=[TASK])
    env.reset()
    relay.fail_source("atomicAdd", times=3)
    with pytest.raises(GraderError):
        env.step(reply(WRONG))
    assert env.step(reply(WRONG))[4]["turn"] == 1


def test_vectorised(scorer):
    envs = gymnasium.vector.SyncVectorEnv([lambda: KernelEnv(scorer, tasks=[TASK])] * 2)
    envs.reset(seed=1)
    _, rewards, *_ = envs.step((reply(RIGHT), NO_CODE))
    assert list(rewards) == [1, 0]


@pytest.mark.parametrize("options", [{"tasks": ["nothing"]}, {"tasks": TASK}, {"max_turns": 0}])
def test_bad_input(scorer, options):
    with pytest.raises(RequestError, match="task|max_turns"):
        KernelEnv(scorer, **options)
