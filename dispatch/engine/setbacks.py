"""Why an attempt stopped short of an answer. The type says what happens to the task."""


class Suspended(Exception):
    """The batch or the process is stopping. The task goes back in the queue, with its transcript."""


class Unavailable(Exception):
    """The model cannot be called for now, through no fault of the task's. It moves, or is parked."""

    def __init__(self, reason: str, until: float | None = None) -> None:
        super().__init__(reason)
        self.until = until


class ModelFailed(Exception):
    """This model will not answer this task. Another may."""


class Hopeless(ModelFailed):
    """No model will, or the task has used up its tries."""


class ToolsUnavailable(Exception):
    """A tool server cannot be reached. Another model would not help, so the task is parked."""
