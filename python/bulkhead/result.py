"""How a job ended."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeVar

Status = Literal[
    "ok", "mismatch", "nondeterministic", "fault", "crash", "timeout", "compile_error", "launch_error", "skipped"
]


@dataclass(frozen=True)
class Error:
    name: str
    message: str
    code: int | None = None
    buffer: str | None = None
    index: int | None = None
    step: int | None = None
    run: int | None = None

    def __str__(self) -> str:
        return f"{self.name}: {self.message}"


@dataclass(frozen=True)
class Timing:
    median_ms: float
    min_ms: float
    noise: float
    samples: int


_Part = TypeVar("_Part", Error, Timing)


def _part(kind: type[_Part], members: Mapping[str, Any] | None) -> _Part | None:
    """Leaves out the members that a newer server may add."""
    if members is None:
        return None
    return kind(**{field.name: members[field.name] for field in fields(kind) if field.name in members})


class Result:
    """A job's result. `line` holds all the fields of its result line."""

    __slots__ = ("line",)

    def __init__(self, line: Mapping[str, Any]) -> None:
        self.line = line

    @property
    def id(self) -> str:
        return str(self.line["id"])

    @property
    def status(self) -> Status:
        status: Status = self.line["status"]
        return status

    @property
    def ok(self) -> bool:
        return self.status == "ok"

    @property
    def passed(self) -> bool:
        """Whether the status is one that `expect_status` allows."""
        return bool(self.line["passed"])

    @property
    def attempts(self) -> int:
        return int(self.line["attempts"])

    @property
    def error(self) -> Error | None:
        return _part(Error, self.line.get("error"))

    @property
    def timing(self) -> Timing | None:
        """Only for a job with `benchmark`."""
        return _part(Timing, self.line.get("timing"))

    @property
    def output(self) -> str:
        """What the job printed."""
        return str(self.line.get("output", ""))

    @property
    def warnings(self) -> list[str]:
        return list(self.line.get("warnings", ()))

    def __repr__(self) -> str:
        details = "".join(f", {part!r}" for part in (self.error, self.timing) if part is not None)
        return f"Result({self.id!r}, {self.status!r}{details})"
