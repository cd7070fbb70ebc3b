"""The reference of every task that is a PyTorch module. docs/module-tasks.md gives its method."""


class TaskFault(Exception):
    """The task cannot judge a result for these inputs. The message says why, to its author."""
