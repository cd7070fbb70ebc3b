"""Both clients against a healthy server."""

import asyncio
import hashlib
import inspect

import grpc
import pytest
from support import (
    ENDLESS,
    NO_CODE,
    RIGHT,
    TASK,
    TYPO,
    WRONG,
    eventually,
    replies_without_code,
    reply,
)

import kernelgate
from kernelgate import GraderError, RequestError, Verdict, _call, _operations
from kernelgate.v1 import grade_pb2, reward_pb2, service_pb2

CANCELLED = grpc.StatusCode.CANCELLED


def test_grades_one_source_and_reuses_the_grade(connect):
    grade = connect().grade(TASK, RIGHT)
    again = connect().grade(TASK, RIGHT.encode())
    assert Verdict.Name(grade.verdict) == "VERDICT_PASSED"
    assert grade.source_sha256 == hashlib.sha256(RIGHT.encode()).hexdigest()
    assert (again.id, again.reused) == (grade.id, True)


def test_batch_keeps_order_and_shows_progress(connect, capsys):
    texts = [reply(WRONG), NO_CODE, reply(RIGHT), reply(TYPO), reply(RIGHT), "", "\ud83d alone"]
    grades = connect().grade_batch(((TASK, text) for text in texts), completion=True, progress=True)
    names = [Verdict.Name(grade.verdict).removeprefix("VERDICT_") for grade in grades]
    error = "COMPILE_ERROR"
    assert names == ["WRONG_ANSWER", error, "PASSED", error, "PASSED", error, error]
    assert "misspelt" in grades[3].feedback
    assert grades[2].id == grades[4].id
    assert "7/7" in capsys.readouterr().err


def test_empty_input(connect):
    client = connect()
    assert client.grade_batch([]) == client.submit([]) == client.wait([]) == client.cancel([]) == []
    assert client.score_grades([[]]) == [[]]


def test_options_reach_the_server(connect, relay):
    options = {"baseline": "naive", "reward": "correctness", "route": "nvrtc", "file_name": "a.cu"}
    options |= {"completion": True, "thorough": True, "fresh": True}
    grade = connect(relay.address).grade(TASK, NO_CODE, priority="high", **options)
    expected = service_pb2.GradeSourceRequest(
        task=TASK, source=NO_CODE.encode(), priority=service_pb2.PRIORITY_HIGH, **options
    )
    assert relay.requests["GradeBatch"][0].sources[0] == expected
    assert not grade.reused


def test_splits_by_count(relay):
    grades = kernelgate.Client(relay.address).grade_batch([(TASK, NO_CODE)] * 1001, completion=True)
    assert len(grades) == 1001
    assert relay.batch_sizes() == [1000, 1]


def test_splits_by_size(relay):
    pairs = [(TASK, "words " * 170_000)] * 17
    grades = kernelgate.Client(relay.address).grade_batch(pairs, completion=True)
    assert [grade.verdict for grade in grades] == [grade_pb2.VERDICT_COMPILE_ERROR] * 17
    assert relay.batch_sizes() == [15, 2]


def test_scores_more_ids_than_one_request_holds(relay):
    client = kernelgate.Client(relay.address)
    grade = client.grade(TASK, NO_CODE, completion=True)
    groups = client.score_grades([[grade.id] * 8] * 1251, allow_emulator=True)
    assert [len(group) for group in groups] == [8] * 1251
    assert [len(request.groups) for request in relay.requests["ScoreGrades"]] == [1250, 1]


def test_submit_wait_and_score(connect):
    client = connect()
    ids = client.submit([(TASK, reply(RIGHT)), (TASK, reply(WRONG))], completion=True)
    assert [grade.id for grade in client.wait(ids)] == ids
    ((right, wrong),) = client.score_grades([ids], allow_emulator=True)
    assert (right.value, wrong.value, wrong.HasField("value")) == (1, 0, True)
    ((right, _),) = client.score_grades([ids])
    assert right.absence == reward_pb2.Reward.ABSENCE_EMULATOR


def test_cancels_a_submission(connect):
    client = connect()
    ids = client.submit([(TASK, ENDLESS)], fresh=True)
    assert client.cancel(ids) == ids
    (outcome,) = client.wait(ids)
    assert isinstance(outcome, GraderError) and outcome.code == CANCELLED


def test_time_limit_withdraws_a_submission(server):
    client = kernelgate.Client()
    ids = client.submit([(TASK, ENDLESS)], fresh=True, time_limit=0.05)
    # Waiting for it would keep it.
    eventually(lambda: not server.is_busy())
    (outcome,) = client.wait(ids)
    assert outcome.code == grpc.StatusCode.DEADLINE_EXCEEDED


def test_timeout_ends_the_call_and_the_grade(connect, server):
    with pytest.raises(GraderError, match="no answer .* in 0.2 s") as raised:
        connect().grade(TASK, ENDLESS, fresh=True, timeout=0.2)
    assert raised.value.code == grpc.StatusCode.DEADLINE_EXCEEDED
    # verl would catch that and score 0.
    assert not isinstance(raised.value, TimeoutError)
    eventually(lambda: not server.is_busy())


def test_cancelling_a_task_cancels_the_grade(server):
    async def start_and_cancel():
        task = asyncio.create_task(kernelgate.AsyncClient().grade(TASK, ENDLESS, fresh=True))
        await asyncio.to_thread(eventually, server.is_busy)
        task.cancel()
        await task

    eventually(lambda: not server.is_busy())
    with pytest.raises(asyncio.CancelledError):
        asyncio.run(start_and_cancel())
    eventually(lambda: not server.is_busy())
    assert server.last_error_code() == CANCELLED.value[0]


def test_many_coroutines_at_once():
    async def all_at_once(pairs):
        client = kernelgate.AsyncClient()
        return await asyncio.gather(*(client.grade(*pair, completion=True) for pair in pairs))

    grades = asyncio.run(all_at_once(replies_without_code(64, "gather")))
    assert [grade.verdict for grade in grades] == [grade_pb2.VERDICT_COMPILE_ERROR] * 64


def test_lists_tasks_a_page_at_a_time(connect, monkeypatch):
    whole = connect().list_tasks()
    ask, tokens = _call.Call.ask, []

    def spy(call, method, request, *rest):
        tokens.append(request.page_token)
        return ask(call, method, request, *rest)

    monkeypatch.setattr(_call.Call, "ask", spy)
    monkeypatch.setattr(_operations, "_TASKS_ON_PAGE", 20)
    assert connect().list_tasks() == whole
    assert len(tokens) == -(-len(whole) // 20)


def test_lists_tasks_and_rewards(connect):
    client = connect()
    assert TASK in [task.name for task in client.list_tasks()]
    assert "solve(" in client.get_task(TASK).prompt
    assert [f.name for f in client.list_rewards() if f.is_default] == ["log-speedup"]


@pytest.mark.parametrize(
    ("call", "words"),
    [
        (lambda client: client.grade("no_such_task", RIGHT), "no_such_task"),
        (lambda client: client.grade(TASK, None), "NoneType, not str or bytes"),
        (lambda client: client.grade(None, RIGHT), "in place of a task's name"),
        (lambda client: client.grade(TASK, b"x" * (16 << 20)), "15 MiB"),
        (lambda client: client.grade(TASK, RIGHT, colour=True), "no option 'colour'"),
        (lambda client: client.grade(TASK, RIGHT, priority="now"), "priority must be"),
        (lambda client: client.grade(TASK, RIGHT, fresh="no"), "fresh must be a bool"),
        (lambda client: client.grade(TASK, RIGHT, timeout=0), "timeout must be"),
        (lambda client: client.grade_batch([RIGHT]), "item 0 is not a pair"),
        (lambda client: client.wait(["one"]), "ids"),
        (lambda client: client.wait([2**40]), str(2**40)),
        (lambda client: client.score_grades([1, 2]), "ids"),
    ],
)
def test_bad_input(connect, call, words):
    with pytest.raises(RequestError, match=words):
        call(connect())


def test_the_clients_have_the_same_methods():
    def methods(client):
        functions = inspect.getmembers(client, inspect.isfunction)
        return {name: inspect.signature(function) for name, function in functions}

    assert methods(kernelgate.Client) == methods(kernelgate.AsyncClient)
