import os
import signal
import subprocess
import sys

import grpc
from support import ENDLESS, PACKAGE, TASK, eventually


def lines_of(program):
    command = [sys.executable, PACKAGE / "tests" / program]
    environment = os.environ | {"PYTHONPATH": str(PACKAGE)}
    return subprocess.check_output(command, env=environment, text=True, timeout=300).splitlines()


def test_a_fork_right_after_a_call_hangs_neither_side():
    assert lines_of("forks.py") == ["300"]


def test_threads_forks_and_event_loops():
    lines = lines_of("pools.py")
    parent = "parent COMPILE_ERROR COMPILE_ERROR"
    pools = [f"{n} COMPILE_ERROR COMPILE_ERROR NOT_FOUND" for n in ("threads", "fork", "spawn")]
    assert lines == [parent, *pools, parent]


def test_ctrl_c_cancels_the_grade_while_the_process_lives(server):
    program = f"""
import signal, kernelgate
signal.signal(signal.SIGINT, signal.default_int_handler)
try:
    kernelgate.Client().grade({TASK!r}, {ENDLESS!r}, fresh=True)
except KeyboardInterrupt:
    input()
"""
    eventually(lambda: not server.is_busy())
    with subprocess.Popen(
        [sys.executable, "-c", program], cwd=PACKAGE, stdin=subprocess.PIPE
    ) as child:
        eventually(server.is_busy)
        child.send_signal(signal.SIGINT)
        eventually(lambda: not server.is_busy())
        child.communicate(b"\n")
    assert (child.returncode, server.last_error_code()) == (0, grpc.StatusCode.CANCELLED.value[0])
