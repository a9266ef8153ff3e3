"""What can go wrong with a job, besides its input."""

from gose.errors import GoseError


class DatabaseError(GoseError):
    """The job database cannot be used as it is."""


class UnknownJob(GoseError):
    def __init__(self) -> None:
        super().__init__("There is no job with this id. It may have been deleted, or have expired.")


class WrongStatus(GoseError):
    """The job is not in a state that allows this."""


class QueueFull(GoseError):
    """A client has as much work queued as it may."""


class KeyReused(GoseError):
    def __init__(self) -> None:
        super().__init__(
            "This Idempotency-Key was sent before with other proteins or options. Use a new one."
        )


class LeaseLost(Exception):
    """A chunk is no longer this worker's: its lease ran out, or its job ended."""
