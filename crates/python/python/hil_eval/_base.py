"""The unknown value, errors and warnings. The native part looks these names up."""

import enum
import sys
import warnings
from collections.abc import Callable, Sequence
from collections.abc import Set as Set
from dataclasses import dataclass
from decimal import Decimal as Decimal
from typing import Any, Final, Literal, NoReturn


class Unknown(enum.Enum):
    """The type of `UNKNOWN`, a value that is not known yet. Test for it with `is`."""

    UNKNOWN = "UNKNOWN"

    def __bool__(self) -> NoReturn:
        raise TypeError("an unknown value is neither true nor false; test it with `is UNKNOWN`")

    def __repr__(self) -> str:
        return "UNKNOWN"

    __str__ = __repr__


UNKNOWN: Final = Unknown.UNKNOWN


@dataclass(frozen=True, slots=True)
class Range:
    """A place in a file. Lines and columns count from 1, and the end lies just past it."""

    file: str
    line: int
    column: int
    end_line: int
    end_column: int

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """One error or warning. Its `code` never changes, and no part of it shows a secret."""

    severity: Literal["error", "warning"]
    code: str
    message: str
    key: str | None = None
    range: Range | None = None
    help: str | None = None

    def __str__(self) -> str:
        return ": ".join(str(part) for part in (self.range, self.key, self.message) if part)


class Error(Exception):
    """All that went wrong in one call. An exception from a host function is its `__cause__`."""

    __module__ = "hil_eval"
    diagnostics: list[Diagnostic]

    def __init__(self, message: str, diagnostics: Sequence[Diagnostic] = ()) -> None:
        super().__init__(message)
        self.diagnostics = list(diagnostics)


class ConfigWarning(UserWarning):
    """The category of the package's warnings."""

    __module__ = "hil_eval"


class impure:
    """Marks a host function that has an effect, or may give another result each time.

    It is then called only where the result needs it, and a plan or a check takes it as unknown.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self.__wrapped__ = function

    def __call__(self, *arguments: Any) -> Any:
        return self.__wrapped__(*arguments)


def warn(diagnostics: Sequence[Diagnostic]) -> None:
    """Issues each as a warning that points at the caller of the package."""
    level, frame = 1, sys._getframe()
    while frame.f_back and frame.f_globals.get("__package__") == __package__:
        level, frame = level + 1, frame.f_back
    for diagnostic in diagnostics:
        text = f"{diagnostic}; {diagnostic.help}" if diagnostic.help else str(diagnostic)
        warnings.warn(text, ConfigWarning, stacklevel=level)


def usage_error(message: str) -> Error:
    return Error(message, [Diagnostic("error", "usage", message)])
