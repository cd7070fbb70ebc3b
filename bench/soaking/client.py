"""A client that repeats each request until it has a grade, as an unattended trainer would."""

import contextlib
import json
import sqlite3
import subprocess
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from bench.soaking.server import Server
from bench.soaking.sources import Submission

NOT_GRADED = 3


@dataclass
class Outcome:
    submission: Submission
    acknowledged: int | None = None
    grade: dict[str, Any] = field(default_factory=dict)
    error: str = ""
    retries: int = 0


def query(database: Path, sql: str, *values: object) -> list[Any]:
    with contextlib.closing(sqlite3.connect(f"{database.as_uri()}?mode=ro", 60, uri=True)) as db:
        return db.execute(sql, values).fetchall()


class Client:
    def __init__(self, program: Path, server: Server) -> None:
        self._program = program
        self._server = server
        self.given_up = threading.Event()

    def see_through(self, submission: Submission) -> Outcome:
        outcome = Outcome(submission)
        kind = submission.kind
        request = [kind.task, "-", "--request-id", submission.request_id]
        request += ["--route", kind.route] if kind.route else []
        # PyTorch would take seconds to start in each new judge. The emulator has no baselines.
        request += (
            [] if self._server.device_name.startswith("emulator") else ["--baseline", "naive"]
        )
        if not submission.queued:
            answer = self._insist(outcome, ["grade", "--json", *request])
        elif answer := self._insist(outcome, ["submit", *request]):
            outcome.acknowledged = int(answer)
            answer = self._insist(outcome, ["wait", "--json", answer.strip()])
        outcome.grade = json.loads(answer or "{}")
        return outcome

    def _insist(self, outcome: Outcome, arguments: list[str]) -> str:
        """The command's output, or nothing once it is certain that there will be none."""
        while not self.given_up.is_set():
            run = subprocess.run(
                [self._program, *arguments, "--server", self._server.address],
                input=outcome.submission.source,
                capture_output=True,
                encoding="utf-8",
            )
            outcome.error = run.stderr.strip()
            if run.stdout or run.returncode != NOT_GRADED or self._has_failed(outcome.submission):
                return run.stdout
            outcome.retries += 1
            self.given_up.wait(0.2)
        return ""

    def _has_failed(self, submission: Submission) -> bool:
        sql = "SELECT 1 FROM submissions WHERE owner = '' AND request_id = ? AND error IS NOT NULL"
        # A reader can meet a database that a killed server's heir is still recovering.
        with contextlib.suppress(sqlite3.OperationalError):
            return bool(query(self._server.database, sql, submission.request_id))
        return False
