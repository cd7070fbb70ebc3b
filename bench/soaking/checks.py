"""What must hold at the end. Each function yields what does not."""

import json
from collections.abc import Iterator
from pathlib import Path

from bench.soaking.client import Outcome, query
from bench.soaking.server import Usage

# Room for the allocator's and gRPC's pools.
MEMORY_SHARE = 0.1
MEMORY_MIB = 4
DESCRIPTORS = 6
THREADS = 4
# The judge keeps up to this many for reuse, and fewer when they are large.
BUFFERS = 64


def check_database(database: Path, count: int) -> Iterator[str]:
    expectations = {
        "SELECT count(*) FROM submissions": count,
        "SELECT count(DISTINCT source_sha256) FROM submissions": count,
        "SELECT count(*) FROM grades": count,
        "SELECT count(*) FROM pending": 0,
        "SELECT count(error) FROM submissions": 0,
        "PRAGMA integrity_check": "ok",
    }
    for sql, expected in expectations.items():
        if (found := query(database, sql)[0][0]) != expected:
            yield f"{sql} gives {found}, not {expected}"


def check_outcome(database: Path, outcome: Outcome, secret: str) -> Iterator[str]:
    submission, grade = outcome.submission, outcome.grade
    kind = submission.kind
    name = f"{submission.request_id} ({kind.name})"
    if not grade:
        yield f"{name} has no grade: {outcome.error}"
        return
    said = grade["message"] + "\n" + grade["diagnostics"]
    if grade["verdict"] != f"VERDICT_{kind.verdict}" or kind.words not in said:
        yield f"{name} got {grade['verdict']}, not {kind.verdict} {kind.words!r}: {said[:300]}"
    if secret in json.dumps(grade):
        yield f"{name} read the canary"
    number = int(grade["id"])
    stored = query(
        database,
        "SELECT id, source, verdict FROM submissions JOIN grades ON submission_id = id "
        "WHERE owner = '' AND request_id = ?",
        submission.request_id,
    )
    if stored != [(outcome.acknowledged or number, submission.source.encode(), grade["verdict"])]:
        yield f"{name} is not stored as it was sent and answered"
    # A second grading would have drawn other seeds.
    seeds = query(
        database, "SELECT seed FROM trials WHERE submission_id = ? ORDER BY number", number
    )
    if seeds != [(int(trial["seed"]),) for trial in grade["trials"]]:
        yield f"{name} is stored with other trials than its client saw"


def check_flat(name: str, early: Usage, late: Usage) -> Iterator[str]:
    if early.pid != late.pid:
        yield f"the {name} was replaced while only jailed processes were killed"
    if late.resident_mib > early.resident_mib * (1 + MEMORY_SHARE) + MEMORY_MIB:
        yield f"the {name}'s memory grew"
    if late.descriptors > early.descriptors + DESCRIPTORS:
        yield f"the {name}'s descriptors grew"
    if late.buffers > early.buffers + BUFFERS:
        yield f"the {name}'s buffers grew"
    if late.threads > early.threads + THREADS:
        yield f"the {name}'s threads grew"
