"""The soak's own server, and the processes under it. Nothing else is ever signalled."""

import contextlib
import ctypes
import os
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36
DEVICE_MEMORY = ("/memfd:", "/dev/nvidia", "/dmabuf", "anon_inode:dmabuf")


@dataclass(frozen=True)
class Usage:
    pid: int
    resident_mib: float  # Its own, without libraries and shared buffers.
    descriptors: int
    buffers: int  # Further descriptors, of device memory.
    threads: int


def adopt_orphans() -> None:
    """Makes whatever outlives its parent a child of this process, where it can be found."""
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) != 0:
        raise OSError("cannot become a subreaper")


def descendants(ancestor: int) -> list[int]:
    """The live ones, parents before their children."""
    children: dict[int, list[int]] = {}
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError, ValueError):
            stat = Path(f"/proc/{name}/stat").read_bytes()
            state, parent = stat.rpartition(b")")[2].split()[:2]
            if state != b"Z":
                children.setdefault(int(parent), []).append(int(name))
    found = [ancestor]
    for pid in found:
        found.extend(children.get(pid, []))
    return found[1:]


def kill(pid: int) -> bool:
    try:
        os.kill(pid, signal.SIGKILL)
    except ProcessLookupError:
        return False
    return True


def open_files(pid: int) -> list[str]:
    files = []
    for link in Path(f"/proc/{pid}/fd").iterdir():
        with contextlib.suppress(FileNotFoundError):
            files.append(os.readlink(link))
    return files


def usage_at_rest(pid: int) -> Usage:
    """The least of some readings, since the last calls take a moment to be cleared away."""
    readings = []
    for _ in range(10):
        time.sleep(0.1)
        resident, shared = map(int, Path(f"/proc/{pid}/statm").read_text().split()[1:3])
        files = open_files(pid)
        buffers = sum(file.startswith(DEVICE_MEMORY) for file in files)
        threads = len(os.listdir(f"/proc/{pid}/task"))
        readings.append((resident - shared, len(files) - buffers, buffers, threads))
    pages, descriptors, buffers, threads = map(min, zip(*readings, strict=True))
    return Usage(pid, pages * os.sysconf("SC_PAGE_SIZE") / 2**20, descriptors, buffers, threads)


class Server:
    def __init__(self, program: Path, device: str, folder: Path) -> None:
        self.address = f"unix:{folder}/socket"
        self.database = folder / "soak.db"
        self.log = folder / "server.log"
        self._command = [str(program), "serve", "--listen", self.address, "--device", device]
        self._command += ["--db", str(self.database), "--drain-seconds", "1"]
        self._command += ["--no-confirmations"]  # They would count as submissions.
        self._temporary = folder / "tmp"
        self._temporary.mkdir()
        self._environment = {
            "TMPDIR": str(self._temporary),
            "XDG_CACHE_HOME": str(folder / "cache"),
        }
        self.launch()
        self.device_name = self.await_listening()

    def launch(self) -> None:
        with self.log.open("a") as log:
            self.process = subprocess.Popen(
                self._command,
                stdout=subprocess.PIPE,
                stderr=log,
                encoding="utf-8",
                env=os.environ | self._environment,
            )

    def await_listening(self) -> str:
        """Returns the device's name."""
        assert self.process.stdout is not None
        for line in self.process.stdout:
            if line.startswith("listening on "):
                return str(line.split(" · ")[1])
        raise RuntimeError(f"the server did not start: {self.log.read_text()[-2000:]}")

    def stop(self, how: signal.Signals) -> int:
        self.process.send_signal(how)
        self.process.communicate(timeout=120)
        return self.process.returncode

    def judge(self) -> int | None:
        for pid in descendants(self.process.pid):
            with contextlib.suppress(OSError):
                if os.readlink(f"/proc/{pid}/exe").endswith("/kernelgate-judge"):
                    return pid
        return None

    def jailed(self) -> list[int]:
        judge = self.judge()
        return [pid for pid in descendants(self.process.pid) if pid != judge]
