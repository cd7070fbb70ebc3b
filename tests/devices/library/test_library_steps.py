"""The Python half of the library runner, on the CPU, where results can stand in as on a GPU."""

import base64
import json
import math

import pytest
import torch
from library_steps import StepError, arguments, operators
from library_steps.library import Library, as_bytes
from library_steps.memory import Memory
from library_steps.step import Step, StepFailure

aten = torch.ops.aten
CPU = torch.device("cpu")
X, Y, SCRATCH = 0x1000, 0x2000, 0x3000


class Buffers:
    """An input, an output and an allocation, each of 16 floats."""

    def __init__(self):
        self.x, self.y, self.scratch = torch.arange(16.0), torch.zeros(16), torch.zeros(16)
        self.messages = [
            {
                "mapping": {"name": name, "address": at, "bytes": 64, "writable": name != "x"},
                "pointer": getattr(self, name).data_ptr(),
                "outlives_plan": name != "scratch",
            }
            for name, at in (("x", X), ("y", Y), ("scratch", SCRATCH))
        ]

    def prepare(self, step, is_set_up=False):
        return {"prepare": {"buffers": self.messages, "steps": {"0": step}, "is_set_up": is_set_up}}

    def run(self, step):
        """Gives the first fault, as its verdict and message."""
        library = Library(CPU)
        for request in self.prepare(step), {"run": 0}:
            reply = library.answer(request)
            assert "error" not in reply, base64.b64decode(reply["error"]).decode()
            if fault := reply.get("fault"):
                return f"{fault['verdict']}: {base64.b64decode(fault['message']).decode()}"
        return None

    def run_as_on_a_gpu(self, *steps):
        memory = Memory(self.messages, CPU)
        for number, made in enumerate([Step(*one, memory) for one in enumerate(steps)]):
            made.rehearse()
            memory.advance(number, may_reuse=True)
            made.run(may_move=True)
        return memory


def view(address, sizes=(4, 4), strides=(4, 1), type="float32", **more):
    return {"address": address, "type": as_bytes(type), "sizes": sizes, "strides": strides, **more}


def step(name, tensors, results, *more, **kwargs):
    args = [*({"tensor": index} for index in range(len(tensors))), *more]
    return {
        "name": as_bytes(name),
        "arguments": as_bytes(json.dumps({"args": args, "kwargs": kwargs})),
        "tensors": tensors,
        "results": results,
        "tf32": False,
    }


def test_a_normalisation_in_sixteen_bits_keeps_its_mean_in_fp32_and_updates_the_running_one():
    x = torch.tensor([[256.0], [258.0]], dtype=torch.bfloat16)
    mean, variance = torch.zeros(1, dtype=x.dtype), torch.ones(1, dtype=x.dtype)
    args = x, None, None, mean, variance, True, 0.5, 0.0
    result, *_ = operators.call(aten.native_batch_norm.default, args, {})
    assert (result.dtype, result.view(-1).tolist()) == (x.dtype, [-1, 1])
    assert (mean.item(), variance.item()) == (128, 1.5)


def test_arguments_survive_the_round_trip():
    tensor = torch.empty(2, device="meta")
    args = [tensor, [tensor, None], 2, 2.0, True, -math.inf, 1j, "tanh", torch.tensor(3).half()]
    kwargs = {"dtype": torch.bfloat16, "layout": torch.strided, "format": torch.channels_last}
    text, tensors = arguments.encode(args, {**kwargs, "device": torch.device("cuda")})
    decoded = arguments.decode(text, tensors, CPU)
    assert repr(decoded) == repr((args, {**kwargs, "device": CPU}))
    assert math.isnan(arguments.decode(arguments.encode([math.nan], {})[0], [], CPU)[0][0])


@pytest.mark.parametrize("value", [torch.ones(2), CPU, torch.Generator(), torch.sparse_coo, print])
def test_what_a_plan_cannot_hold(value):
    with pytest.raises(StepError):
        arguments.encode([value], {})


@pytest.mark.parametrize(
    "value",
    [
        '{"tensor": 1}',
        '{"tensor": -1}',
        '{"dtype": "load"}',
        '{"memory_format": "float32"}',
        '{"device": "cpu"}',
        '{"host_scalar": [[1, 2], "int64"]}',
        '{"complex": ["a", 1]}',
        "[" * 100_000,
        "9" * 100_000,
    ],
    ids=lambda text: text[:30],
)
def test_malformed_arguments(value):
    with pytest.raises(StepError, match="malformed"):
        arguments.decode(f'{{"args": [{value}], "kwargs": {{}}}}', [torch.ones(1)], CPU)


def test_the_allowlist_names_only_pure_operators_that_exist():
    for name in operators.ALLOWED:
        packets = [getattr(aten, one) for one in (name, name + "_") if hasattr(aten, one)]
        overloads = [getattr(packet, one) for packet in packets for one in packet.overloads()]
        real = [one for one in overloads if torch._C._dispatch_has_kernel(one.name())]
        assert real, name
        for operator in real:
            assert operators.find(operators.name_of(operator)) is operator
            names = {argument.name for argument in operator._schema.arguments}
            if torch.Tag.nondeterministic_seeded in operator.tags:
                assert names & set(operators.DROPOUT_ARGUMENTS), operator
            assert not {torch.Tag.data_dependent_output, torch.Tag.inplace_view} & {*operator.tags}
            assert torch.Tag.dynamic_output_shape not in operator.tags or name == "index"
            assert not operator.is_view


@pytest.mark.parametrize(
    "name",
    [
        "aten::from_file.default",
        "aten::rand_like.default",
        "aten::_local_scalar_dense.default",
        "aten::nonzero.default",
        "aten::set_.source_Tensor",
        "aten::_unsafe_index.Tensor",
        "aten::add.t",
        "aten::add.__class__",
        "aten::add",
        "prims::add.default",
        "",
    ],
)
def test_other_operators_are_refused(name):
    assert "not among the pure" in Buffers().run(step(name, [view(X)], [view(Y)]))


@pytest.mark.parametrize(
    "bad, words",
    [
        (view(X + 4), "runs past the end of `x`"),
        (view(X, strides=(5, 1)), "runs past the end of `x`"),
        (view(X, strides=(2**62, 2**62)), "runs past the end of `x`"),
        (view(X, type="float64"), "runs past the end of `x`"),
        (view(X + 60, strides=(-4, -1)), "malformed"),
        (view(X, strides=(1,)), "malformed"),
        (view(X + 2, (1,), (1,)), "misaligned"),
        (view(X - 4), "in no device buffer"),
        (view(X, type="ops"), "is no dtype"),
    ],
)
def test_views_must_lie_in_their_buffers(bad, words):
    for tensors, results in ([bad], [view(Y)]), ([view(Y)], [bad]):
        fault = Buffers().run(step("aten::neg.default", tensors, results))
        assert fault.startswith("VERDICT_LAUNCH_ERROR: cannot run `aten::neg.default`")
        assert words in fault


def test_nothing_writes_to_an_input():
    row = view(X, (4,), (1,))
    out = step("aten::neg.out", [view(Y), view(X)], [])
    out["arguments"] = as_bytes('{"args": [{"tensor": 0}], "kwargs": {"out": {"tensor": 1}}}')
    for writes in (
        step("aten::neg.default", [view(Y)], [view(X)]),
        step("aten::neg_.default", [view(X)], []),
        out,
        step("aten::native_batch_norm.default", [view(Y), row, row, row, row], [], True, 0.1, 0.1),
    ):
        buffers = Buffers()
        assert "writes to `x`, which is read-only" in buffers.run(writes)
        assert buffers.x.equal(torch.arange(16.0))


def test_calls_that_leave_the_device_or_are_random():
    heads = view(X, (1, 1, 4, 4), (16, 16, 4, 1))
    mask = step("aten::index.Tensor", [view(X), view(Y, (4,), (1,), "bool")], [])
    mask["arguments"] = as_bytes('{"args": [{"tensor": 0}, [{"tensor": 1}]], "kwargs": {}}')
    for call, words in (
        (step("aten::_to_copy.default", [view(X)], [], device="meta"), "not be on the device"),
        (step("aten::scaled_dot_product_attention.default", [heads] * 3, [], None, 0.5), "random"),
        (mask, "by a mask"),
    ):
        assert words in Buffers().run(call)


def test_an_operators_own_errors():
    assert "LAUNCH_ERROR" in Buffers().run(step("aten::mm.default", [view(X)], [view(Y)]))
    assert "has 1 results, not 0" in Buffers().run(step("aten::neg.default", [view(X)], []))
    short = step("aten::neg.default", [view(X)], [view(Y, (2, 4))])
    assert "a result is [4, 4], not [2, 4]" in Buffers().run(short)
    indices = view(X, (4,), (1,), "int64")
    beyond = step("aten::embedding.default", [view(SCRATCH), indices], [view(Y)])
    assert "RUNTIME_ERROR" in Buffers().run(beyond)


def test_results_reach_their_views():
    buffers = Buffers()
    values, places = view(Y, (4,), (2,)), view(SCRATCH, (4,), (1,), "int64")
    assert buffers.run(step("aten::max.dim", [view(X)], [values, places], 1)) is None
    assert buffers.y[:8].tolist() == [3, 0, 7, 0, 11, 0, 15, 0]
    assert buffers.scratch.view(torch.int64)[:4].tolist() == [3] * 4


def test_new_results_stay_where_they_are_until_delivered():
    buffers = Buffers()
    row = {"sizes": (4,), "strides": (1,)}
    memory = buffers.run_as_on_a_gpu(
        step("aten::neg.default", [view(X)], [view(SCRATCH, last_step=2)]),
        step("aten::mul_.Tensor", [view(SCRATCH + 16, **row)], [view(SCRATCH + 16, **row)], 2),
        step("aten::abs.default", [view(SCRATCH)], [view(Y, last_step=2)]),
    )
    assert [move.address for move in memory.moves] == [SCRATCH, Y] and not buffers.y.any()
    memory.deliver()
    assert buffers.y[:9].tolist() == [0, 1, 2, 3, 8, 10, 12, 14, 8] and not buffers.scratch.any()


def test_an_address_is_its_buffers_again_after_a_results_last_step():
    buffers = Buffers()
    buffers.scratch.fill_(7)
    buffers.run_as_on_a_gpu(
        step("aten::neg.default", [view(X, (2, 4))], [view(SCRATCH, (2, 4), last_step=1)]),
        step("aten::neg.default", [view(SCRATCH, (2, 4))], [view(Y, (2, 4))]),
        step("aten::neg.default", [view(SCRATCH, (2, 4))], [view(Y + 32, (2, 4))]),
    )
    assert buffers.y.tolist() == [*range(8), *[-7] * 8]


def test_a_view_cannot_run_past_a_result():
    with pytest.raises(StepFailure) as failure:
        Buffers().run_as_on_a_gpu(
            step("aten::neg.default", [view(X, (2, 4))], [view(SCRATCH, (2, 4), last_step=1)]),
            step("aten::neg.default", [view(SCRATCH)], [view(Y)]),
        )
    assert "past the end of an earlier result" in str(failure.value.__cause__)


@pytest.mark.parametrize(
    "name, result",
    [
        ("aten::neg.default", view(Y)),
        ("aten::neg.default", view(Y, strides=(1, 4), last_step=0)),
        # It returns the input itself, so that delivering it would do a copy's work for nothing.
        ("aten::conj_physical.default", view(Y, last_step=0)),
    ],
    ids=["old memory", "other strides", "no new result"],
)
def test_any_other_result_is_copied(name, result):
    buffers = Buffers()
    assert buffers.run_as_on_a_gpu(step(name, [view(X)], [result])).moves == [] and buffers.y.any()


def test_a_result_that_nothing_uses_goes_nowhere():
    buffers = Buffers()
    unused = step("aten::neg.default", [view(X)], [view(SCRATCH, (3, 4), last_step=0)])
    assert buffers.run_as_on_a_gpu(unused).moves == [] and not buffers.scratch.any()


def test_a_set_up_and_a_plan_stay_prepared_side_by_side():
    buffers, library = Buffers(), Library(CPU)
    library.answer(buffers.prepare(step("aten::neg.default", [view(X)], [view(SCRATCH)]), True))
    library.answer(buffers.prepare(step("aten::mul.Tensor", [view(SCRATCH)], [view(Y)], 2)))
    for _ in range(2):
        buffers.x += 1
        assert [library.answer({"run_set_up": 0}), library.answer({"run": 0})] == [{}, {}]
        assert buffers.y.equal(-2 * buffers.x)


@pytest.mark.parametrize("tf32", [True, False])
def test_each_step_has_its_own_precision(tf32):
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = not tf32
    assert (
        Buffers().run(step("aten::mm.default", [view(X)] * 2, [view(Y)]) | {"tf32": tf32}) is None
    )
    cudnn = torch.backends.cudnn
    for operation in cudnn.conv, cudnn.rnn, torch.backends.cuda.matmul:
        assert (operation.fp32_precision == "tf32") == tf32


def test_a_rehearsal_changes_no_buffer_and_copies_no_input():
    buffers = Buffers()
    memory = Memory(buffers.messages, CPU)
    sizes = []
    zeros_for = memory.zeros_for
    memory.zeros_for = lambda views: sizes.append(len(made := zeros_for(views))) or made
    half = view(SCRATCH, (2, 4))
    Step(0, step("aten::addcmul_.default", [view(Y, (2, 4)), half, half], []), memory).rehearse()
    Step(0, step("aten::add_.Tensor", [view(Y), view(X)], []), memory).rehearse()
    assert sizes == [32, 32, 0, 64] and not buffers.y.any()


def test_further_results_that_nothing_uses_may_be_missing():
    buffers = Buffers()
    results = [view(Y), view(SCRATCH, last_step=0)]
    assert buffers.run(step("aten::neg.default", [view(X)], results)) is None
    assert buffers.y.equal(-buffers.x)
    results[1]["last_step"] = 1
    assert "has 1 results, not 2" in buffers.run(step("aten::neg.default", [view(X)], results))
