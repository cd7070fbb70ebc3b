"""bench/soak: runs the clients and the killing side by side, and then the checks."""

import argparse
import os
import random
import secrets
import signal
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from bench.soaking import checks
from bench.soaking.client import Client, Outcome
from bench.soaking.server import Server, Usage, adopt_orphans, descendants, kill, usage_at_rest
from bench.soaking.sources import ROOT, Submission, draw

ANY_VICTIM = {"jailed process": 50, "judge": 20, "server": 18, "starting server": 4, "SIGTERM": 8}
ONLY_JAILED = {"jailed process": 1}
STALL_SECONDS = 300


class Soak:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.count: int = arguments.count
        self.clients: int = arguments.clients
        self.chance = random.Random(arguments.seed)
        self.secret = secrets.token_hex(16)
        self.canary = folder / "canary.h"
        self.canary.write_text(f'#pragma message "{self.secret}"\n')
        self.submissions = draw(self.count, self.canary, self.chance)
        self.outcomes: list[Outcome] = []
        self.kills: Counter[str] = Counter()
        self.problems: list[str] = []
        self.start = time.monotonic()
        self.server = Server(arguments.program, arguments.device, folder)
        self.client = Client(arguments.program, self.server)

    def strike(self, victim: str) -> None:
        server = self.server
        if victim in ("jailed process", "judge"):
            judge = server.judge()
            pids = server.jailed() if victim == "jailed process" else [judge] if judge else []
            self.kills[victim] += bool(pids) and kill(self.chance.choice(pids))
            return
        code = server.stop(signal.SIGTERM if victim == "SIGTERM" else signal.SIGKILL)
        if code != (0 if victim == "SIGTERM" else -signal.SIGKILL):
            self.problems.append(f"the server ended with {code}: {server.log.read_text()[-2000:]}")
        server.launch()
        if victim == "starting server":
            time.sleep(self.chance.uniform(0, 1))
            server.stop(signal.SIGKILL)
            server.launch()
        server.await_listening()
        self.kills[victim] += 1

    def run_stretch(self, submissions: list[Submission], victims: dict[str, int]) -> None:
        """Strikes after a number of grades and not of seconds, so on any machine there is time
        to get something done."""
        most_between = min(max(self.count // 100, 6), 20)
        before = len(self.outcomes)
        with ThreadPoolExecutor(self.clients) as pool:
            try:
                futures = [pool.submit(self.client.see_through, each) for each in submissions]
                done, next_strike, last_news = 0, 1, time.monotonic()
                while done < len(futures):
                    time.sleep(self.chance.uniform(0, 0.2))
                    if (now_done := sum(future.done() for future in futures)) > done:
                        self.report(before + done, before + now_done)
                        done, last_news = now_done, time.monotonic()
                    if self.server.process.poll() is not None:
                        raise RuntimeError(
                            f"the server died: {self.server.log.read_text()[-2000:]}"
                        )
                    if time.monotonic() - last_news > STALL_SECONDS:
                        raise RuntimeError(f"nothing was graded for {STALL_SECONDS} s")
                    if next_strike <= done < len(futures):
                        self.strike(self.chance.choices([*victims], [*victims.values()])[0])
                        next_strike = done + self.chance.randint(1, most_between)
            except BaseException:
                self.client.given_up.set()
                self.server.stop(signal.SIGKILL)
                raise
        self.outcomes += [future.result() for future in futures]

    def report(self, before: int, after: int) -> None:
        if before * 20 // self.count != after * 20 // self.count:
            seconds = time.monotonic() - self.start
            kills = self.kills.total()
            print(f"{after} of {self.count} after {seconds:.0f} s and {kills} kills", flush=True)

    def usage(self) -> dict[str, Usage]:
        server = usage_at_rest(self.server.process.pid)
        judge = self.server.judge()
        if judge is None:
            raise RuntimeError("the server has no judge")
        return {"server": server, "judge": usage_at_rest(judge)}

    def run(self) -> list[str]:
        """Returns the lines of the summary."""
        # A kill resets what has leaked, so the last server and judge warm up and then live on.
        calm, warm = self.count * 60 // 100, self.count * 75 // 100
        self.run_stretch(self.submissions[:calm], ANY_VICTIM)
        self.run_stretch(self.submissions[calm:warm], ONLY_JAILED)
        early = self.usage()
        self.run_stretch(self.submissions[warm:], ONLY_JAILED)
        late = self.usage()
        seconds = time.monotonic() - self.start

        if (code := self.server.stop(signal.SIGTERM)) != 0:
            self.problems.append(f"the last server ended with {code}")
        deadline = time.monotonic() + 10
        while (strays := descendants(os.getpid())) and time.monotonic() < deadline:
            time.sleep(0.1)
        self.problems += [f"process {pid} outlived its server" for pid in strays]
        if Path(f"{self.canary}.new").exists():
            self.problems.append("a launcher wrote beside the canary")
        self.problems += checks.check_database(self.server.database, self.count)
        for outcome in self.outcomes:
            self.problems += checks.check_outcome(self.server.database, outcome, self.secret)

        verdicts = Counter(outcome.grade.get("verdict", "none") for outcome in self.outcomes)
        lines = [
            f"device: {self.server.device_name}",
            f"submissions: {self.count}, {self.count // 10} hostile, from {self.clients} clients "
            f"in {seconds:.0f} s, with {sum(each.retries for each in self.outcomes)} retries",
            f"verdicts: {listed(verdicts).replace('VERDICT_', '')}",
            f"kills: {listed(self.kills)}",
        ]
        for name, was in early.items():
            now = late[name]
            self.problems += checks.check_flat(name, was, now)
            lines.append(
                f"{name} after {warm} and {self.count}: "
                f"{was.resident_mib:.1f} and {now.resident_mib:.1f} MiB, "
                f"{was.descriptors} and {now.descriptors} descriptors, "
                f"{was.buffers} and {now.buffers} buffers, "
                f"{was.threads} and {now.threads} threads"
            )
        return lines


def listed(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count}" for name, count in counts.most_common())


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser("bench/soak")
    parser.add_argument("program", nargs="?", type=Path, default=ROOT / "build/bin/kernelgate")
    parser.add_argument("--device", choices=["auto", "cuda", "hip", "emulator"], default="auto")
    parser.add_argument("--count", type=int, default=2000, help="submissions, at least 20")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6))
    parser.add_argument("--clients", type=int, default=8, help="requests at once")
    parser.add_argument("--keep", type=Path, help="a new folder for the database and the log")
    arguments = parser.parse_args()
    if arguments.count < 20 or arguments.clients < 1:
        parser.error("it needs at least 20 submissions and one client")
    arguments.program = arguments.program.resolve()
    return arguments


def main() -> int:
    arguments = parse_arguments()
    print(f"seed {arguments.seed}", flush=True)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit("terminated"))
    with tempfile.TemporaryDirectory(prefix="soak-") as temporary:
        try:
            adopt_orphans()
            if arguments.keep:
                arguments.keep.mkdir(parents=True)
            soak = Soak(arguments, Path(arguments.keep or temporary).resolve())
            print("", *soak.run(), sep="\n")
        except (OSError, RuntimeError) as error:
            print(f"FAILED: {error}")
            return 1
        finally:
            for pid in descendants(os.getpid()):
                kill(pid)
    if soak.problems:
        print(f"FAILED, with {len(soak.problems)} problems:", *soak.problems[:30], sep="\n  ")
        return 1
    print("PASSED: each was graded once and rightly, and nothing grew or was left behind")
    return 0


if __name__ == "__main__":
    sys.exit(main())
