"""A server's reward functions as they were at one moment, and the one that a job has chosen."""

from kernelgate._errors import RequestError
from kernelgate.v1.reward_pb2 import RewardFunction


def _full_name(function: RewardFunction) -> str:
    return f"{function.name}@{function.version}"


class Rewards:
    def __init__(self, functions: list[RewardFunction], wanted: str) -> None:
        self._functions = functions
        self.chosen = self.find(wanted)
        self.name = _full_name(self.chosen)

    def find(self, name: str) -> RewardFunction:
        """By NAME@VERSION, by NAME for its latest version, or by "" for the default."""
        matches = [
            function
            for function in self._functions
            if name in (function.name, _full_name(function)) or (not name and function.is_default)
        ]
        if not matches:
            known = ", ".join(map(_full_name, self._functions))
            raise RequestError(f"the server has no reward {name!r}; it has {known}")
        return max(matches, key=lambda function: function.version)
