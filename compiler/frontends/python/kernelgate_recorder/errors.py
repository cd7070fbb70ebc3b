"""Turns an exception into a verdict, with the answer's own line."""

import linecache
import os
import traceback
from collections.abc import Callable
from typing import NamedTuple, NoReturn

COMPILE_ERROR = "VERDICT_COMPILE_ERROR"
LAUNCH_ERROR = "VERDICT_LAUNCH_ERROR"
UNSUPPORTED = "VERDICT_UNSUPPORTED"

MAX_MESSAGE = 1200
MAX_LOG = 8000
# Starts the name of the folder of Inductor's code, whose lines mean nothing to a module's author.
GENERATED = ".generated-"


class Place(NamedTuple):
    path: str
    line: int


class Refusal(RuntimeError):
    """Ends a recording with that verdict, unless the answer catches it.

    Without a `place`, it is reported at the last of the answer's lines that led to it.
    """

    def __init__(
        self, verdict: str, message: str, log: str = "", place: Place | None = None
    ) -> None:
        super().__init__(message)
        self.verdict, self.log, self.place = verdict, log, place


class AtRunTime(Refusal):
    """Of something that needs a GPU, which the test code in a file may well do."""


# Each may know a library's exception better than its traceback does.
translators: list[Callable[[BaseException], Refusal | None]] = []
# The answer's first file has been imported.
is_imported = False


def host_read() -> Refusal:
    return AtRunTime(
        LAUNCH_ERROR,
        "device data is read on the host, but solve is recorded before any data exists; pass the "
        "tensor to a kernel and load it there, and size launches from the dimensions",
    )


def is_answers(path: str) -> bool:
    folder = os.getcwd() + "/"
    return path.startswith(folder) and not path.startswith(folder + GENERATED)


def here() -> Place | None:
    """The last of the answer's lines on the way to this call."""
    for frame, line in traceback.walk_stack(None):
        if is_answers(frame.f_code.co_filename):
            return Place(frame.f_code.co_filename, line)
    return None


def stop(error: BaseException) -> NoReturn:
    """Ends the recording, with the error as its fault."""
    from kernelgate_recorder import parent

    refusal = _as_refusal(error)
    message = str(refusal)[:MAX_MESSAGE]
    if isinstance(error, AtRunTime) and not is_imported:
        message += '. Tests belong under `if __name__ == "__main__":`'
    if place := refusal.place or _raised_at(error) or here():
        first, _, rest = message.partition("\n")
        quoted = linecache.getline(*place).strip()[:200]
        # A compiler's message names its own line.
        if not _names_answers_line(first):
            first = f"{place.path}:{place.line}: {first}\n    {quoted}"
        message = f"{first}\n{rest}".rstrip()
    text = _without_folder(message).encode(errors="replace")
    parent.finish(
        {"fault": {"verdict": refusal.verdict, "message": text}, "at_import": not is_imported},
        _without_folder(refusal.log or _traceback_of(error))[-MAX_LOG:],
    )


def _as_refusal(error: BaseException) -> Refusal:
    for translate in translators:
        if refusal := translate(error):
            return refusal
    if isinstance(error, Refusal):
        return error
    name = type(error).__name__
    if isinstance(error, SyntaxError) and is_answers(error.filename or ""):
        place = Place(error.filename or "", error.lineno or 1)
        return Refusal(COMPILE_ERROR, f"{name}: {error.msg}", place=place)
    # It has Python's guesses at a misspelt name.
    described = "".join(traceback.TracebackException.from_exception(error).format_exception_only())
    message = name + described[described.find(name) + len(name) :].rstrip()
    if isinstance(error, PermissionError):
        message += "; an answer has no processes, no network and no files but its own"
    return Refusal(LAUNCH_ERROR if is_imported else COMPILE_ERROR, message)


def _raised_at(error: BaseException) -> Place | None:
    frames = traceback.walk_tb(error.__traceback__)
    places = [Place(frame.f_code.co_filename, line) for frame, line in frames]
    return next((place for place in reversed(places) if is_answers(place.path)), None)


def _names_answers_line(message: str) -> bool:
    name, bracket, _ = message.partition("(")
    return bool(bracket) and " " not in name and os.path.isfile(name)


def _traceback_of(error: BaseException) -> str:
    """Without the recorder's frames."""
    whole = traceback.TracebackException.from_exception(error)
    ours = os.path.dirname(__file__)
    link: traceback.TracebackException | None = whole
    while link:
        link.stack[:] = [frame for frame in link.stack if not frame.filename.startswith(ours)]
        link = link.__cause__ or link.__context__
    return "".join(whole.format()) if whole.stack else ""


def _without_folder(text: str) -> str:
    return text.replace(os.getcwd() + "/", "")
