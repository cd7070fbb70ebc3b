"""A module that cannot tell right from wrong is refused, and no answer to it gets a verdict."""

import contextlib
import json
import subprocess

import pytest
from sources import answer, task, verdict
from support import PROGRAM

import kernelgate

STATE = "self.h = self.h + x; self.h"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (task("F.dropout(x, 0.5)"), "it is random"),
        (task("x + torch.randn(1).item()"), "it is random"),
        (task("F.scaled_dot_product_attention(x, x, x, dropout_p=0.1)"), "it is random"),
        (task("F.rrelu(x, training=True)"), "it is random"),
        (task("x - x"), "zeros pass"),
        (task("x.softmax(1).sum(1)"), "hardly depends on its inputs"),
        (task("x.sign()", inputs="torch.randn(8, 64)"), "narrower"),
        (task(STATE, "self.h = torch.zeros(1)"), "it keeps state"),
        (task("self.m(x)", "self.m = nn.utils.spectral_norm(nn.Linear(64, 8))"), "it keeps state"),
        (task("x * 3 if x.sum() < 1 else x * 5"), "is read on the host"),
        (task("(x - 2).sqrt()"), "NaN"),
        (task("x[x > 0.5]"), "mask"),
        (task("x.double()"), "float64"),
        (task("x", inputs="torch.rand(2**16, 2**16)"), "does not fit"),
        (task("x.nothing()"), "AttributeError"),
        (task("open('/etc/passwd')"), "PermissionError"),
        (task("x").replace("get_inputs", "inputs"), "does not define `get_inputs`"),
    ],
    ids=lambda value: value if len(value) < 40 else "",
)
def test_a_task_is_refused_with_the_reason(grade, source, reason):
    with pytest.raises(kernelgate.TaskRefusedError, match=reason):
        grade(source, "import torch\nclass ModelNew(: pass")


def test_a_task_is_audited_once_but_not_remembered_for_a_package_that_may_come(grade, server):
    def stored():
        return server.query("SELECT count(*) FROM prepared_tasks")[0][0]

    before = stored()
    for expression in ("a * 7", "a * 8"):
        grade(task("x * 7"), answer("apply(x)", expression))
    with pytest.raises(kernelgate.TaskRefusedError, match="no_such_package"):
        grade("import no_such_package\n" + task("x"), answer("apply(x)", "a"))
    assert stored() == before + 1


def test_a_wrong_result_must_fail_on_more_seeds_unless_many_outputs_fail_by_far(tmp_path):
    (tmp_path / "wide.py").write_text(task("x * 7"))
    (tmp_path / "single.py").write_text(task("x[:1, :1] * 7"))
    near = task("self.m(x)", "self.m = nn.Conv1d(8, 8, 3)", "torch.rand(16, 8, 258)")
    (tmp_path / "near.py").write_text(near)
    command = [PROGRAM, "audit", tmp_path, "--device", "emulator", "--json"]
    done = subprocess.run([*command, "--db", tmp_path / "db"], capture_output=True, check=True)
    seeds = {
        one["task"]: {mutant["name"]: mutant["trials"] for mutant in one["mutants"]}
        for one in json.loads(done.stdout)["audits"]
    }
    assert set(seeds["wide"].values()) == {1}
    assert seeds["single"]["zeros"] == seeds["single"]["other inputs"] == 32
    assert seeds["near"]["narrower type"] > 1


def test_zeros_pass_no_grade_though_they_are_right_on_some_seeds(grade, server):
    forward = "x * (x[:1, :1] > -0.25)"
    right, zeros = (answer(f"apply({forward})", one) for one in ("a", "a * 0"))
    for number in range(20):  # An audit that meets such a seed refuses the task.
        source = task(forward, inputs="torch.randn(8, 64)") + f"# {number}\n"
        with contextlib.suppress(kernelgate.TaskRefusedError):
            assert verdict(grade(source, right)) == "PASSED"
            break
    client, outcomes = kernelgate.Client(server.address), set()
    for seed in range(1, 13):
        try:
            outcomes.add(verdict(client.run(kernelgate.Module(source), zeros, seed=seed).trial))
        except kernelgate.GraderError as error:
            assert "zeros would pass" in str(error)
            outcomes.add("no verdict")
    assert outcomes == {"WRONG_ANSWER", "no verdict"}
    for _ in range(5):
        assert verdict(grade(source, right, fresh=True)) == "PASSED"
        assert verdict(grade(source, zeros, fresh=True)) == "WRONG_ANSWER"


def test_inputs_that_overflow_at_the_edge_of_their_range_are_left_out(grade):
    source = task("x.cumprod(1)", inputs="torch.rand(8, 4096)")
    got = grade(source, answer("apply(x.cumprod(1))", "a"))
    assert verdict(got) == "PASSED", got.message
    assert {one.problem.distribution for one in got.trials} == {"own"}


@pytest.mark.parametrize(
    ("init", "forward", "inputs"),
    [
        (
            "self.m = nn.Sequential(nn.Conv2d(3, 8, 3), nn.BatchNorm2d(8), nn.ReLU(True), "
            "nn.MaxPool2d(2), nn.Dropout(0), nn.ConvTranspose2d(8, 4, 2), nn.GroupNorm(2, 4))",
            "self.m(x)",
            "torch.rand(4, 3, 12, 12)",
        ),
        (
            "self.m = nn.TransformerEncoderLayer(16, 2, 32, 0.0, 'gelu', batch_first=True)",
            "self.m(x)",
            "torch.rand(2, 8, 16)",
        ),
        ("self.m = nn.LSTM(8, 16, 2, batch_first=True)", "self.m(x)[0]", "torch.rand(2, 8, 8)"),
        ("self.m = nn.Embedding(50, 16)", "self.m(x).cumsum(1)", "torch.randint(50, (4, 8))"),
        ("self.m = nn.Linear(64, 64)", "(self.m(x) - 1.2).relu()", "torch.randn(64, 64)"),
        ("self.m = nn.LSTMCell(64, 16)", "self.m(x)[0]", "torch.rand(8, 64)"),
        ("self.m = torch.jit.script(nn.Softsign())", "self.m(x)", "torch.rand(8, 64)"),
        ("pass", "(x * 3).index_put_([x > 0.5], torch.tensor(1.0))", "torch.rand(8, 64)"),
        (
            "self.m = nn.Sequential(nn.Linear(64, 32), nn.RReLU().eval()); "
            "nn.init.orthogonal_(self.m[0].weight); self.s = torch.empty(32).exponential_() + 1",
            "torch.distributions.Normal(self.m(x), self.s).log_prob(torch.hann_window(32).cuda())",
            "torch.empty(8, 64).log_normal_(0, 0.5)",
        ),
    ],
    ids=[
        "convolutions",
        "transformer",
        "lstm",
        "embedding",
        "mostly zeros",
        "cell",
        "TorchScript",
        "mask",
        "rarer draws",
    ],
)
def test_common_layers_are_accepted(grade, init, forward, inputs):
    got = grade(task(forward, init, inputs), answer(f"apply({forward})", "a", init))
    assert verdict(got) == "PASSED", got.message
