"""Why an attempt stopped short of an answer. The type says what happens to the task."""


class Suspended(Exception):
    """The batch or the process is stopping. The task goes back in the queue, with its transcript."""


class Blocked(Exception):
    """Something that the task needs is away for now, such as a tool server or its judge. It is parked."""

    def __init__(self, reason: str, until: float | None = None) -> None:
        super().__init__(reason)
        self.until = until


class Unavailable(Blocked):
    """The model cannot be called for now, through no fault of the task's. It moves if it can."""


class ModelFailed(Exception):
    """This model will not answer this task. Another may."""


class TakesNoTools(ModelFailed):
    """The registry says that the model calls tools, and its server says that it does not."""


class Hopeless(ModelFailed):
    """No model will, or the task has used up its tries."""
