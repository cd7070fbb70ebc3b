import asyncio
import pickle

import pytest
from support import NO_CODE, RIGHT, TASK, UNSUPPORTED, WRONG, reply

from kernelgate import AsyncClient, Client, NoRewardError, RequestError, Scorer

MIXED = [(TASK, text) for text in (reply(RIGHT), reply(WRONG), NO_CODE, reply(UNSUPPORTED))]


def test_labels_reach_the_grade():
    scorer = Scorer(allow_emulator=True, run="run 1", model="small")
    grade = scorer.score([(TASK, NO_CODE)])[0].grade
    assert (grade.run, grade.model) == ("run 1", "small")


def test_scores_completions(scorer):
    scores = scorer.score(MIXED)
    assert [(score.verdict, score.reward) for score in scores] == [
        ("PASSED", 1),
        ("WRONG_ANSWER", 0),
        ("COMPILE_ERROR", 0),
        ("UNSUPPORTED", 0),
    ]


def test_unsupported_has_no_reward_only_on_request(caplog):
    (score,) = Scorer(allow_emulator=True, unsupported_as_wrong=False).score(MIXED[3:])
    assert score.reward is None
    assert "1 of 1 completions are UNSUPPORTED" in caplog.text
    for skip in (False, True):
        ((reward,),) = Client().score_grades(
            [[score.grade.id]], allow_emulator=True, skip_unsupported=skip
        )
        assert reward.HasField("value") != skip


def test_unsupported_is_wrong_even_if_the_server_leaves_it_out(scorer, relay):
    def leave_out(request, answer, context):
        answer.rewards[0].ClearField("value")
        answer.rewards[0].absence = answer.rewards[0].ABSENCE_UNSUPPORTED

    relay.hooks["ScoreGrades"] = leave_out
    assert scorer.score(MIXED[3:])[0].reward == 0


def test_unsupported_as_wrong_uses_the_function_that_scored_the_others():
    scorer = Scorer(AsyncClient(), reward="tiers", allow_emulator=True)
    scores = asyncio.run(scorer.score_async(MIXED))
    assert [score.reward for score in scores] == [1, 0, 0, 0]
    assert {score.function.name for score in scores} == {"correctness"}


def test_a_grader_failure_has_no_reward(relay, caplog):
    relay.fail_source("rather not", times=99)
    scorer = Scorer(Client(relay.address), allow_emulator=True)
    scores = scorer.score(MIXED)
    assert [score.reward for score in scores] == [1, 0, None, 0]
    assert (scores[2].verdict, str(scores[2].error)) == ("GRADER_FAILED", "the judge tripped")
    assert "the grader failed on 1 of 4" in caplog.text


@pytest.mark.parametrize("pair", MIXED, ids=["right", "wrong", "no code", "unsupported"])
def test_the_emulator_must_be_allowed(pair):
    with pytest.raises(NoRewardError, match="allow_emulator=True"):
        Scorer().score([pair])


def test_groups_reach_the_server(scorer, relay):
    a, b, c, d = (score.grade.id for score in scorer.score(MIXED, groups="xyxy"))
    assert [group.ids for group in relay.requests["ScoreGrades"][0].groups] == [[a, c], [b, d]]


def test_an_upgrade_does_not_change_a_running_jobs_reward(scorer, relay):
    def upgrade(request, answer, context):
        answer.functions.add(name="log-speedup", version=2, is_default=True)

    assert scorer.resolve_reward() == "log-speedup@1"
    relay.hooks["ListRewards"] = upgrade
    assert Scorer(Client(relay.address)).resolve_reward() == "log-speedup@2"
    pickle.loads(pickle.dumps(scorer)).score(MIXED[:1])
    assert relay.requests["GradeBatch"][0].sources[0].reward == "log-speedup@1"
    assert relay.requests["ScoreGrades"][0].reward == "log-speedup@1"


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda: Scorer(reward="fastest").score(MIXED), "no reward 'fastest'; it has .*tiers@1"),
        (lambda: Scorer(reward="tiers@9").resolve_reward(), "no reward 'tiers@9'"),
        (lambda: Scorer().score(MIXED, groups=[1]), "4 completions but 1 group keys"),
        (lambda: Scorer("grader:1"), "expected a kernelgate.Client"),
        (lambda: Scorer(allow_emulator="false"), "True or False"),
    ],
)
def test_bad_input(call, words):
    with pytest.raises(RequestError, match=words):
        call()
