"""What a fork does: it imports the answer, calls `solve`, and sends the plan."""

import faulthandler
import fcntl
import os
import tempfile
from typing import NoReturn

from kernelgate_recorder import (
    answer,
    dispatch,
    errors,
    files,
    inductor,
    parent,
    trace,
    triton_support,
)
from kernelgate_recorder.channel import Message
from kernelgate_recorder.modules import task_graph
from kernelgate_recorder.modules.forward import Forward, changes_inputs, model_new
from kernelgate_recorder.modules.task import Task, adapt_torch, has_lazy_layers
from kernelgate_recorder.plan import Planner
from kernelgate_recorder.triton_support import autotune


def run() -> NoReturn:
    start = parent.connect()
    os.environ["HOME"] = os.environ["TMPDIR"] = tempfile.tempdir = os.getcwd()
    # The jail refuses locks, and a cache of kernels would wait for one. Nobody shares this folder.
    vars(fcntl).update(flock=lambda *_: None, lockf=lambda *_: None)
    faulthandler.enable(all_threads=False)
    try:
        with dispatch.recording():
            parent.finish(_record(start))
    except BaseException as error:
        errors.stop(error)


def _record(start: Message) -> Message:
    """Gives the PythonOutcome."""
    trace.begin(start)
    triton_support.begin()
    if "module" in start:
        return _record_module(start)
    solver = answer.Solver(files.load(start["files"], start["import_folders"]), start["arguments"])
    errors.is_imported = True
    return _plan(_prepared(solver, start))


def _record_module(start: Message) -> Message:
    adapt_torch()
    subject, task = start["module"]["subject"], Task(start["module"])
    if subject == "TASK":
        errors.is_imported = True
        return {"plan": {}, "task": task_graph.record(task)}
    kind = model_new(task, start) if subject == "ANSWER" else task.names["Model"]
    errors.is_imported = True
    for gets_copies in (False, True):
        forward = Forward(task, task.build(kind), start["arguments"])
        forward.gets_copies = gets_copies
        before = len(trace.current().steps)
        planner = _prepared(forward, start)
        if not changes_inputs(forward, before):
            break
    # Only now, since a write to an input would not show among Inductor's kernels.
    if subject == "COMPILED":
        forward.model = model = task.build(kind)
        if has_lazy_layers(model):  # Dynamo would initialise them where no draw is recorded.
            forward.call()
        forward.model = inductor.compiled(model)
        planner = _prepared(forward, start)
    return _plan(planner)


def _prepared(callee: answer.Callee, start: Message) -> Planner:
    planner = Planner(trace.current(), callee, [int(end) for end in start["scratch_ends"]])
    planner.prepare()
    return planner


def _plan(planner: Planner) -> Message:
    plans: list[Message] = []
    descriptions = []
    for description in autotune.each_choice():
        tuned = autotune.count()
        plan = planner.plan()
        if autotune.count() > tuned:  # That call was the first for a key.
            plan = planner.plan()
        if plan not in plans:
            plans.append(plan)
            descriptions.append(description.encode())
    first, *others = (
        {**plan, "configuration": text} for plan, text in zip(plans, descriptions, strict=True)
    )
    return {"plan": {**first, "alternatives": others}}
