"""Both clients against a server that is killed, full or failing."""

import socket
from concurrent.futures import ThreadPoolExecutor

import grpc
import pytest
from support import NO_CODE, RIGHT, TASK, WRONG, Server, eventually, replies_without_code

import kernelgate
from kernelgate import GraderError
from kernelgate.v1 import grade_pb2

COMPILE_ERROR = grade_pb2.VERDICT_COMPILE_ERROR


def test_server_is_killed_and_restarted_mid_batch(tmp_path, caplog):
    pairs = [(TASK, NO_CODE), (TASK, RIGHT), (TASK, WRONG)]
    with Server(tmp_path) as server, ThreadPoolExecutor() as threads:
        client = kernelgate.Client(server.address)
        batch = threads.submit(client.grade_batch, pairs, completion=True, timeout=300)
        eventually(server.is_busy)
        server.kill()
        eventually(lambda: "trying again" in caplog.text)
        server.start()
        verdicts = [grade.verdict for grade in batch.result()]
        assert verdicts == [COMPILE_ERROR, grade_pb2.VERDICT_PASSED, grade_pb2.VERDICT_WRONG_ANSWER]
        assert server.query("SELECT count(*) FROM submissions") == [(3,)]


@pytest.fixture(scope="module")
def small_server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("small"), "--max-queue", "2") as server:
        yield server


def test_batch_is_larger_than_the_queue(connect, small_server, caplog):
    caplog.set_level("INFO", "kernelgate")
    # With no patience for failures, only the server's pushback keeps the client going.
    client = connect(small_server.address, retry_for=0)
    pairs = [(TASK, f"#error number {i}\n") for i in range(4)]
    grades = client.grade_batch(pairs, fresh=True, route="nvrtc")
    assert all(f"number {i}" in grade.diagnostics for i, grade in enumerate(grades))
    assert "queue" in caplog.text


def test_submit_is_larger_than_the_queue(small_server):
    client = kernelgate.Client(small_server.address, retry_for=0)
    ids = client.submit([(TASK, f"#error item {i}\n") for i in range(3)], route="nvrtc")
    assert all(f"item {i}" in grade.diagnostics for i, grade in enumerate(client.wait(ids)))


def test_only_the_rest_is_sent_after_a_stream_breaks(connect, relay):
    relay.break_once("GradeBatch", after=2)
    grades = connect(relay.address).grade_batch(replies_without_code(5, "break"), completion=True)
    assert [grade.verdict for grade in grades] == [COMPILE_ERROR] * 5
    assert relay.batch_sizes() == [5, 3]


def test_wait_resumes_after_a_stream_breaks(connect, relay):
    client = connect(relay.address)
    ids = client.submit(replies_without_code(3, "wait"), completion=True, fresh=True)
    relay.break_once("WaitGrades", after=1)
    assert [grade.id for grade in client.wait(ids)] == ids
    assert [len(request.ids) for request in relay.requests["WaitGrades"]] == [3, 2]


def test_submit_whose_answer_is_lost_submits_once(connect, relay, server):
    ((before,),) = server.query("SELECT count(*) FROM submissions")
    relay.break_once("SubmitSources", after=0)
    connect(relay.address).submit(replies_without_code(2, "lost"), completion=True, fresh=True)
    assert len(relay.requests["SubmitSources"]) == 2
    assert server.query("SELECT count(*) FROM submissions") == [(before + 2,)]


def test_failed_source_is_sent_again(connect, relay):
    relay.fail_source("number 1", times=2)
    grades = connect(relay.address).grade_batch(replies_without_code(3, "resend"), completion=True)
    assert [grade.verdict for grade in grades] == [COMPILE_ERROR] * 3
    assert relay.batch_sizes() == [3, 1, 1]


def test_source_that_keeps_failing_gets_its_error(connect, relay):
    relay.fail_source("number 1", times=99)
    client = connect(relay.address, resends=1)
    first, second = client.grade_batch(replies_without_code(2, "resend"), completion=True)
    assert first.verdict == COMPILE_ERROR
    assert isinstance(second, GraderError) and second.code == grpc.StatusCode.INTERNAL
    assert relay.batch_sizes() == [2, 1]
    with pytest.raises(GraderError, match="the judge tripped"):
        client.grade(TASK, "number 1", completion=True)


@pytest.fixture
def silent_address():
    """A port that is ours, on which nothing listens."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{holder.getsockname()[1]}"


def test_gives_up_on_a_server_that_stays_down(connect, silent_address):
    with pytest.raises(GraderError, match=f"gave up on the server at {silent_address}") as raised:
        connect(silent_address, retry_for=0.2).grade(TASK, RIGHT)
    assert raised.value.code == grpc.StatusCode.UNAVAILABLE


def test_timeout_covers_retries(connect, silent_address):
    with pytest.raises(GraderError) as raised:
        connect(silent_address, retry_for=3600).list_tasks(timeout=0.2)
    assert raised.value.code == grpc.StatusCode.DEADLINE_EXCEEDED
