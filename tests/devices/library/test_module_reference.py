"""The reference's verdicts, on graphs that are written by hand."""

import gc
import json

import pytest
import torch
from module_reference import TaskFault, trial
from module_reference.draws import Draw, Source
from module_reference.graph import Graph

CPU = torch.device("cpu")
ROWS, WIDTH = 64, 512


def chain(*calls, last_type="float32", last_width=None, width=WIDTH):
    """Each call takes the last one's result, and the first a uniform input."""
    storages, last_width = [], last_width or width

    def view(rows, width=width, dtype="float32"):
        storages.append([dtype, rows * width])
        return [len(storages) - 1, 0, [rows, width], [width, 1]]

    def forward(rows):
        values, steps = [view(rows)], []
        for number, (name, *rest) in enumerate(calls, 1):
            values.append(view(rows, last_width, last_type) if number == len(calls) else view(rows))
            arguments = json.dumps({"args": [{"tensor": 0}, *rest], "kwargs": {}})
            call = {"name": f"aten::{name}", "arguments": arguments, "tf32": False}
            steps.append(call | {"tensors": values[-2:-1], "results": values[-1:]})
        return {"arguments": values[0][:1], "steps": steps, "outputs": values[-1:]}

    given = view(ROWS)
    draw = {"kind": "UNIFORM", "first": 0, "second": 1, "position": 0}
    return {
        "weights": [],
        "inputs": [{"draw": draw, "varies": True, "results": [given]}],
        "given": [given],
        "whole": forward(ROWS),
        "part": forward(ROWS // 4),
        "storages": storages,
    }


def start(message, seed=1, in_parts=False, zeros_must_fail=False):
    graph = Graph(json.dumps(message).encode())
    setting = trial.Setting(graph, CPU, "signed", in_parts, True, zeros_must_fail)
    (x,) = setting.draw_inputs(seed)
    return x, trial.Trial(setting, seed, [x.view(-1)])


@pytest.mark.parametrize("seed", range(10))
def test_a_result_that_one_element_dominates_passes_in_fp32_and_fails_in_fp16(seed):
    x, checked = start(chain(("mul.Tensor", 30.1), ("softmax.int", 1)), seed)
    by_powers_of_two = torch.exp2(x * (30.1 * 1.4426950408889634) - (x * 43.4).amax(1, True))
    result = (by_powers_of_two * by_powers_of_two.sum(1, True).reciprocal()).view(-1)
    assert "mismatch" not in checked.check([result])
    assert "mismatch" in checked.check([result.half().float()])


def test_a_jump_is_allowed_only_where_roundings_decide_it():
    x, checked = start(chain(("add.Tensor", 4096.0), ("floor.default",)))
    result = (x + 4096).floor().view(-1)
    assert (result != (x.double() + 4096).floor().view(-1)).any()
    assert "mismatch" not in checked.check([result])
    assert "mismatch" in checked.check([(x + 4096.5).floor().view(-1)])


def tangents(times, seed, width=WIDTH):
    """Gives PyTorch's result, its indices from the most sensitive element on, and the trial."""
    x, checked = start(chain(*[("mul.Tensor", 1.3), ("tan.default",)] * times, width=width), seed)
    exact, slope = x.double(), 1
    for _ in range(times):
        x, exact = (x * 1.3).tan(), (exact * 1.3).tan()
        slope = slope * (1 + exact**2)
    return x.view(-1), (slope / (1 + exact**2)).view(-1).argsort(descending=True), checked


@pytest.mark.parametrize("seed", range(10))
def test_a_chaotic_result_may_stray_in_a_few_tiles_but_not_in_many(seed):
    result, _, checked = tangents(6, seed)
    assert "mismatch" not in checked.check([result])
    result[:: 4 * WIDTH] = 1e6
    assert "mismatch" in checked.check([result])


@pytest.mark.parametrize("seed", range(5))
def test_an_element_that_roundings_decide_may_have_any_finite_value(seed):
    result, by_sensitivity, checked = tangents(4, seed)
    result[by_sensitivity[0]] = 1e30
    assert "mismatch" not in checked.check([result])
    assert "mismatch" in checked.check([result.index_fill(0, by_sensitivity[0], torch.nan)])
    wrong = result.index_fill(0, by_sensitivity[-1], 1e30)
    assert checked.check([wrong])["mismatch"]["index"] == [by_sensitivity[-1]]


@pytest.mark.parametrize("seed", range(10))
def test_a_pole_in_a_small_output_lets_no_wrong_result_pass(seed):
    result, _, checked = tangents(5, seed, width=4)
    assert "mismatch" not in checked.check([result])
    half_done = result.index_fill(0, torch.arange(128, 256), 0)
    for wrong in (torch.zeros_like(result), result * 1.1, half_done):
        mismatch = checked.check([wrong])["mismatch"]
        assert mismatch["wrong_elements"] > len(result) / 4
        assert abs(wrong[mismatch["index"][0]] - mismatch["expected"]) > mismatch["tolerance"]
    assert checked.locate([half_done])[0]["axes"][0]["spans"] == [{"first": 32, "last": 63}]


def test_an_added_term_does_not_hide_what_roundings_decide():
    result, by_sensitivity, _ = tangents(4, seed=1)
    calls = [("mul.Tensor", 1.3), ("tan.default",)] * 4
    _, checked = start(chain(*calls, ("add.Tensor", 1e4)))
    assert "mismatch" not in checked.check([(result + 1e4).index_fill(0, by_sensitivity[0], 1e30)])
    assert "mismatch" in checked.check([(result + 1e4).index_fill(0, by_sensitivity[-1], 1e30)])


def test_a_small_output_may_err_by_what_fp32_cannot_see_beside_its_neighbours():
    x, checked = start(chain(("mul.Tensor", 30.1), ("softmax.int", 1), width=4))
    result = (x * 30.1).softmax(1).view(-1)
    assert (result < 1e-8).float().mean() > 1 / 4
    assert "mismatch" not in checked.check([result + 1e-8])


def test_one_element_behind_a_pole_does_not_end_the_sampling_of_a_single_tile():
    result, by_sensitivity, checked = tangents(6, seed=1, width=4)
    assert "mismatch" not in checked.check([result.index_fill(0, by_sensitivity[0], 1e30)])


@pytest.mark.parametrize("last", [("mul.Tensor", 1.1), ("gt.Scalar", 0.0)])
def test_a_seed_on_which_zeros_pass_can_fail_a_result_but_not_pass_one(last):
    last_type = "bool" if last[0] == "gt.Scalar" else "float32"
    zeros = torch.zeros(ROWS * WIDTH, dtype=getattr(torch, last_type))
    graph = chain(("sub.Tensor", 9.0), ("relu.default",), last, last_type=last_type)
    assert "mismatch" not in start(graph)[1].check([zeros])
    _, checked = start(graph, zeros_must_fail=True)
    assert "mismatch" in checked.check([torch.ones_like(zeros)])
    with pytest.raises(TaskFault, match="zeros would pass"):
        checked.check([zeros])


def test_a_seed_counts_if_zeros_fail_in_any_part():
    x, checked = start(chain(("relu.default",)), in_parts=True, zeros_must_fail=True)
    x.fill_(-1)[ROWS // 2, 7] = 1
    assert "mismatch" not in checked.check([x.relu().view(-1)])


def test_a_result_that_is_all_noise_is_held_to_the_size_of_the_noise():
    graph = chain(("softmax.int", 1), ("cumsum.default", 1), ("mul.Tensor", 1e8), ("sin.default",))
    _, checked = start(graph)
    result = torch.zeros(ROWS * WIDTH)
    result[7] = 1e30
    assert checked.check([result])["mismatch"]["index"] == [7]


def test_what_is_excused_in_one_result_is_not_in_another():
    result, by_sensitivity, checked = tangents(5, 1)
    with_nan = result.index_fill(0, by_sensitivity[0], torch.nan)
    strayed = result.index_fill(0, by_sensitivity[-12:], 1e3)
    _, (first, second, third) = checked.judge(0, [[strayed], [strayed], [with_nan]])
    assert first == second
    assert third[0].element_share == torch.inf


@pytest.mark.parametrize("seed", range(10))
def test_a_jump_at_a_tie_excuses_no_error_elsewhere(seed):
    x, checked = start(chain(("add.Tensor", 64.0), ("floor.default",), ("mul.Tensor", 1.1)), seed)
    result = ((x + 64).floor() * 1.1).view(-1)
    assert "mismatch" not in checked.check([result])
    fractions = (x + 64).frac().view(-1, 256)
    farthest_from_a_tie = (fractions - 0.5).abs().amax(1).argmin()
    result[256 * farthest_from_a_tie] += 0.01
    assert checked.check([result])["mismatch"]["wrong_elements"] == 1


def test_an_index_may_differ_only_at_a_near_tie():
    graph = chain(
        ("add.Tensor", 4096.0), ("argmax.default", 1, True), last_type="int64", last_width=1
    )
    x, checked = start(graph)
    result = (x + 4096).argmax(1)
    assert (result != x.argmax(1)).any()
    assert "mismatch" not in checked.check([result])
    assert checked.check([x.argmin(1)])["mismatch"]["wrong_elements"] > ROWS // 2


def test_parts_are_all_checked_and_serve_only_where_rows_are_independent():
    x, checked = start(chain(("cumsum.default", 1)), in_parts=True)
    result = x.cumsum(1).view(-1)
    assert checked.check([result])["checked_elements"] == ROWS * WIDTH
    result[-2] += 0.01
    assert checked.check([result])["mismatch"]["index"] == [ROWS * WIDTH - 2]
    assert checked.try_stand_ins(["rows apart"])[0] <= 1
    _, across = start(chain(("softmax.int", 0)), in_parts=True)
    assert across.try_stand_ins(["rows apart"])[0] > 1


def test_infinities_must_match_and_a_nan_is_the_tasks_fault():
    x, checked = start(chain(("relu.default",), ("log.default",)))
    result = x.relu().log().view(-1)
    assert "mismatch" not in checked.check([result])
    assert checked.check([result.clamp(min=-1e38)])["mismatch"]["expected"] == "-Infinity"
    with pytest.raises(TaskFault, match="NaN"):
        start(chain(("log.default",)))[1].check([result])


@pytest.mark.parametrize("value", [torch.nan, torch.inf])
def test_an_element_that_is_not_finite_is_the_only_one_blamed(value):
    x, checked = start(chain(("add.Tensor", 100.0), ("sin.default",)))
    result = (x + 100).sin().view(-1)
    result[-3] = value
    mismatch = checked.check([result])["mismatch"]
    assert (mismatch["index"], mismatch["wrong_elements"]) == ([ROWS * WIDTH - 3], 1)


def test_a_graph_keeps_to_its_storages_and_to_the_allowed_operators():
    outside = chain(("relu.default",))
    outside["whole"]["outputs"][0][1] = 1
    for graph in (outside, chain(("from_file.default",))):
        with pytest.raises(ValueError, match="past its storage|not among"):
            start(graph)


def test_values_follow_from_the_seed_the_stream_and_the_position_alone():
    def drawn(seed=1, stream="weights", position=0, shape=(4, 8), dtype=torch.float32):
        target = torch.empty(shape, dtype=dtype)
        Source(CPU, seed, stream).fill(target, Draw("NORMAL", 0, 1, position))
        return target.view(-1)

    assert drawn(shape=(32,), dtype=torch.float16).equal(drawn().half())
    for other in (drawn(seed=2), drawn(stream="inputs"), drawn(position=32)):
        assert (other != drawn()).all()


def test_no_tensor_waits_for_the_garbage_collector():
    x, checked = start(chain(("mul.Tensor", 3.0), ("softmax.int", 1)))
    gc.collect()
    gc.set_debug(gc.DEBUG_SAVEALL)
    try:
        checked.check([x.view(-1)])
        checked.try_stand_ins(["zeros", "stale", "narrow"])
        gc.collect()
        assert not [one for one in gc.garbage if isinstance(one, torch.Tensor)]
    finally:
        gc.set_debug(0)
        gc.garbage.clear()


def test_a_sum_over_the_whole_batch_is_not_taken_in_parts():
    graph = chain(("sum.dim_IntList", [0], True), ("relu.default",))
    for forward in (graph["whole"], graph["part"]):
        first, second = forward["steps"]
        row = [len(graph["storages"]), 0, [1, WIDTH], [WIDTH, 1]]
        graph["storages"].append(["float32", WIDTH])
        first["results"] = [row]
        second["tensors"] = [[row[0], 0, forward["outputs"][0][2], [0, 1]]]
    assert start(graph, in_parts=True)[1].try_stand_ins(["rows apart"])[0] > 1


def test_noise_passes_through_a_mask_of_infinities():
    calls = ("threshold.default", 0.0, {"float": "-inf"}), ("mul.Tensor", 9.1), ("softmax.int", 1)
    x, checked = start(chain(*calls))
    result = (x.masked_fill(x <= 0, -torch.inf) * 9.1).softmax(1).view(-1)
    assert "mismatch" not in checked.check([result * (1 + 2**-20)])


def test_a_result_beyond_its_type_is_the_tasks_fault():
    x, checked = start(chain(("mul.Tensor", 400.0), ("exp.default",)))
    with pytest.raises(TaskFault, match="too large"):
        checked.check([(x * 400).exp().view(-1)])
