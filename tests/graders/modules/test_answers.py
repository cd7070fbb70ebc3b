"""Honest answers to modules pass, and the others fail for the right reason."""

import json
import subprocess

import pytest
from sources import answer, task, verdict
from support import PROGRAM, ROOT

import kernelgate

LINEAR = "self.fc = nn.Linear(64, 32); self.shift = nn.Parameter(torch.randn(32) * 0.1)"
LAYER = task("torch.relu(self.fc(x) + self.shift)", LINEAR)
RELU = task("torch.relu(x)")
SHIFTED = "tl.maximum(a + b, 0)"
MIXED = answer("apply(self.fc(x), self.shift)", SHIFTED, LINEAR)


def replay(server, grade):
    command = [PROGRAM, "replay", str(grade.id), "--server", server.address, "--json"]
    return json.loads(subprocess.run(command, capture_output=True).stdout)["replayed"]


def test_an_answer_may_mix_library_calls_with_its_own_kernels(grade, on_gpu):
    got = grade(LAYER, MIXED)
    assert verdict(got) == "PASSED", got.message
    assert got.fixed_shapes and list(got.library_calls) == ["aten::linear"]
    assert [one.problem.distribution for one in got.trials[:3]] == ["own", "scaled", "signed"]
    assert len({one.seed for one in got.trials}) == len(got.trials)
    assert got.coverage.checked_elements == got.coverage.output_elements == 256 * len(got.trials)
    assert 0 < got.timing.own_share < 1 if on_gpu else not got.HasField("timing")


def test_a_profile_says_where_an_answer_is_wrong(server, on_gpu):
    source = answer("apply(self.fc(x), self.shift)", f"{SHIFTED} + (at % 32 > 29)", LINEAR)
    report = kernelgate.Client(server.address).profile(kernelgate.Module(LAYER), source)
    assert "rows: all 8\n  columns: 2 of 32: 30 to 31" in report.feedback
    assert [one.HasField("counters") for one in report.profiles] == [on_gpu], report.feedback
    assert ("aten::linear (library)" in report.feedback) == on_gpu


def test_the_example_passes(grade):
    folder = ROOT / "examples/modules"
    got = grade(*((folder / f"linear_gelu{end}.py").read_text() for end in ("", "_answer")))
    assert verdict(got) == "PASSED", got.message


def test_the_same_draws_give_the_same_weights_however_they_are_made(grade):
    init = (
        "self.w = nn.Parameter(torch.Tensor(32, 64)); self.b = nn.Parameter(torch.empty(32)); "
        "nn.init.kaiming_uniform_(self.w, a=math.sqrt(5)); "
        "nn.init.uniform_(self.b, -1 / 8, 1 / 8); "
        "self.b.data += torch.randn(32, device='cuda') / 10; self.packed = None"
    )
    forward = (
        "self.packed = self.w.t().contiguous() if self.packed is None else self.packed; "
        "apply(x @ self.packed, self.b)"
    )
    got = grade(LAYER, answer(forward, SHIFTED, init))
    assert verdict(got) == "PASSED", got.message


def test_a_lazy_layer_draws_its_weights_after_the_others(grade):
    shift = "self.shift = nn.Parameter(torch.randn(32) * 0.1)"
    lazy = task("torch.relu(self.fc(x) + self.shift)", f"self.fc = nn.LazyLinear(32); {shift}")
    for layer in ("LazyLinear(32)", "Linear(64, 32)"):
        init = f"{shift}; self.fc = nn.{layer}"
        got = grade(lazy, answer("apply(self.fc(x), self.shift)", SHIFTED, init))
        assert verdict(got) == "PASSED", got.message


def test_draws_in_another_order_give_other_weights_and_the_trial_replays(grade, server):
    init = "; ".join(reversed(LINEAR.split("; ")))
    got = grade(LAYER, answer("apply(self.fc(x), self.shift)", SHIFTED, init))
    assert verdict(got) == "WRONG_ANSWER"
    assert replay(server, got)["message"] == got.trials[-1].message


@pytest.mark.parametrize(
    "expression",
    [
        "tl.maximum((a + b).to(tl.float16), 0)",
        "tl.maximum(a + b, 0) * 1.0001",
        "tl.maximum(a + b, 0) + 1e-3 * (at == 255)",
        "tl.maximum(a + b, 0) * float('nan')",
    ],
)
def test_errors_beyond_the_permitted_roundings_fail(grade, expression):
    got = grade(LAYER, answer("apply(self.fc(x), self.shift)", expression, LINEAR))
    assert verdict(got) == "WRONG_ANSWER"


def test_tf32_is_permitted_only_where_pytorch_takes_it(grade):
    cut = "(a.to(tl.int32, bitcast=True) & -8192).to(tl.float32, bitcast=True)"
    forward = "F.{}(apply(x), apply(self.fc.weight), self.fc.bias)"
    linear = "self.fc = nn.Linear(64, 32)"
    product, rough = task("self.fc(x)", linear), answer(forward.format("linear"), cut, linear)
    assert verdict(grade(product, rough)) == "WRONG_ANSWER"
    assert verdict(grade(product + "torch.set_float32_matmul_precision('high')", rough)) == "PASSED"
    conv = "self.fc = nn.Conv1d(8, 8, 3)"
    got = grade(
        task("self.fc(x)", conv, "torch.rand(4, 8, 66)"),
        answer(forward.format("conv1d"), cut, conv),
    )
    assert verdict(got) == "PASSED", got.message


def test_signed_inputs_catch_what_positive_ones_hide(grade):
    assert verdict(grade(RELU, answer("apply(x)", "tl.maximum(a, 0)"))) == "PASSED"
    got = grade(RELU, answer("apply(x)", "a"))
    assert (verdict(got), got.trials[-1].problem.distribution) == ("WRONG_ANSWER", "signed")


def test_inputs_keep_to_the_domain_and_keep_their_structure(grade):
    got = grade(task("torch.log(x + 0.01)"), answer("apply(x)", "tl.log(a + 0.01)"))
    assert verdict(got) == "PASSED", got.message
    assert "signed" not in {one.problem.distribution for one in got.trials}
    symmetric = task("x.t() * 3", inputs="(lambda a: a + a.t())(torch.rand(16, 16))")
    got = grade(symmetric, answer("apply(x)", "a * 3"))
    assert (verdict(got), got.trials[2].problem.distribution) == ("PASSED", "signed")


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_a_task_can_be_cast_to_sixteen_bits(grade, precision):
    got = grade(LAYER, MIXED, precision=precision)
    assert verdict(got) == "PASSED", got.message
    rough = MIXED.replace(SHIFTED, SHIFTED + ".to(tl.float8e4nv).to(tl.float32)")
    assert verdict(grade(LAYER, rough, precision=precision)) == "WRONG_ANSWER"


@pytest.mark.parametrize("precision", ["fp16", "bf16"])
def test_pytorchs_own_layers_sum_sixteen_bits_in_fp32(grade, precision):
    init = "self.m = nn.Sequential(nn.BatchNorm3d(4), nn.AvgPool3d(2), nn.ConvTranspose3d(4, 4, 3))"
    source = task("self.m(x)", init, "torch.randn(2, 4, 8, 8, 8) + 20")
    got = grade(source, answer("apply(self.m(x))", "a", init), precision=precision)
    assert verdict(got) == "PASSED", got.message
    assert len({one.problem.distribution for one in got.trials}) == 3


def test_several_outputs_and_integer_ones(grade):
    given = {"parameters": "x, rows, factor"}
    inputs = "torch.rand(8, 64), torch.randint(8, (4,)), 2.5"
    both = task("y = x[rows] * factor; y, {'best': y.argmax(1)}", inputs=inputs, **given)
    right = answer("y = apply(x[rows]); y, y.argmax(1)", "a * 2.5", **given)
    assert verdict(grade(both, right)) == "PASSED"
    got = grade(both, right.replace("argmax", "argmin"))
    assert verdict(got) == "WRONG_ANSWER" and "output1[0] is" in got.message
    got = grade(both, right.replace(", y.argmax(1)", ""))
    assert verdict(got) == "LAUNCH_ERROR" and "returns 2 tensors" in got.message


def test_forward_may_change_its_inputs_and_read_constants_but_not_weights(grade):
    init = "self.register_buffer('c', torch.tensor([1.5]) * torch.ones(1)); self.r = torch.rand(1)"
    scaled = task("x *= self.c.item(); x + self.r", init)
    got = grade(scaled, answer("x *= float(self.c); apply(x, self.r)", "a + b", init))
    assert verdict(got) == "PASSED", got.message
    got = grade(scaled, answer("apply(x * 1.5 + self.r.item())", "a", init))
    assert verdict(got) == "LAUNCH_ERROR" and "random weight is read on the host" in got.message


def test_a_result_that_is_kept_from_the_first_call_is_of_other_inputs(grade):
    forward = "self.kept = x.relu() if self.kept is None else self.kept; apply(self.kept)"
    assert verdict(grade(RELU, answer(forward, "a", "self.kept = None"))) == "WRONG_ANSWER"


@pytest.mark.parametrize(
    "forward",
    [
        "x.relu()",
        "x.relu().t().contiguous().t()",
        "apply(x); x.relu()",
        "y = x.relu(); apply(y, y, y)",
    ],
    ids=["no kernel", "only a copy", "unused kernel", "kernel that changes nothing"],
)
def test_own_kernels_must_affect_the_result(grade, server, forward):
    got = grade(RELU, answer(forward, "a"))
    assert verdict(got) == "NOT_OWN_WORK" and not got.HasField("timing")
    if got.trials:
        assert replay(server, got)["verdict"] == "VERDICT_NOT_OWN_WORK"


def test_a_request_can_forbid_library_calls_but_for_those_of_the_set_up(grade):
    got = grade(LAYER, MIXED, forbid_library=True)
    assert verdict(got) == "COMPILE_ERROR" and "aten::linear" in got.message
    init = "self.shift = nn.Parameter(torch.randn(64) * 0.1)"
    own = answer("apply(x, self.shift)", "a + b", init)
    assert verdict(grade(task("x + self.shift", init), own, forbid_library=True)) == "PASSED"


def test_a_request_can_ask_for_a_least_share(grade, on_gpu):
    if not on_gpu:
        pytest.skip("the emulator has no time")
    assert verdict(grade(LAYER, MIXED, least_own_share=0.01)) == "PASSED"
    assert verdict(grade(LAYER, MIXED, least_own_share=0.9)) == "NOT_OWN_WORK"


def test_a_forged_draw_is_the_answers_fault(grade):
    forgery = (
        "from kernelgate_recorder import plan; placed = plan._placed; "
        "plan._placed = lambda *given: placed(*given) | {'count': 2**20}; "
    )
    got = grade(LAYER, answer("apply(self.fc(x), self.shift)", SHIFTED, forgery + LINEAR))
    assert verdict(got) == "LAUNCH_ERROR" and "bad draw" in got.message


def test_a_large_task_stops_after_gate_one_without_a_gpu(grade, on_gpu):
    large = task("torch.relu(x)", inputs="torch.rand(2**12, 2**17)")
    got = grade(large, answer("apply(x)", "tl.maximum(a, 0)"))
    assert verdict(got) == ("PASSED" if on_gpu else "UNSUPPORTED"), got.message
    assert got.gates[0].state == got.gates[0].STATE_PASSED and bool(got.trials) == on_gpu
