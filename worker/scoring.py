"""What a worker and its model say to each other."""

from dataclasses import dataclass, field
from typing import Protocol

from gose.jobs.contexts import Query
from gose.jobs.fleet import StoredModel
from gose.prediction import Choices


@dataclass(frozen=True, repr=False)
class Task:
    queries: list[Query]  # All different.
    choices: Choices
    residues: int  # About as much work as the task may take.
    carried: bytes | None = None
    first_pass: bool = False  # Answer with each query's features, in place of its scores.
    network: dict[Query, bytes] | None = None  # In a second pass: those of the queries and their partners.


@dataclass(frozen=True, repr=False)
class Scored:
    residues: int  # How many were computed.
    scores: dict[Query, bytes] = field(default_factory=dict)  # Packed.
    carried: bytes | None = None  # In place of scores, if a long protein needs another task.


@dataclass(frozen=True)
class Fault:
    reason: str
    out_of_memory: bool = False
    fatal: bool = False  # The model cannot be trusted until it is loaded again.


@dataclass(frozen=True, repr=False)
class Loaded:
    model: StoredModel
    device: str
    least_residues: int  # A smaller task leaves part of the device idle.


class Scorer(Protocol):
    loaded: Loaded

    def run(self, task: Task) -> Scored:
        """Raises `MemoryError` if the task is too large for the device."""
