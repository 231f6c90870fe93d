"""Fills in ${...} and $<...> expressions in configuration, even when some inputs are not known yet.

>>> import hil_eval
>>> hil_eval.load({"port": 8080, "url": "http://${var.host}:${port}"}, variables={"host": "db"})
{'port': 8080, 'url': 'http://db:8080'}
"""

from . import terraform
from ._base import UNKNOWN, ConfigWarning, Diagnostic, Error, Range, Unknown, impure
from ._configs import Interpolated, RawConfig, Variable, evaluate, load
from ._settings import Options
from ._tools import (
    Edit,
    Explanation,
    Inference,
    Plan,
    Reference,
    Skipped,
    check,
    explain,
    infer,
    plan,
    rewrite,
)

__all__ = [
    "UNKNOWN",
    "ConfigWarning",
    "Diagnostic",
    "Edit",
    "Error",
    "Explanation",
    "Inference",
    "Interpolated",
    "Options",
    "Plan",
    "Range",
    "RawConfig",
    "Reference",
    "Skipped",
    "Unknown",
    "Variable",
    "check",
    "evaluate",
    "explain",
    "impure",
    "infer",
    "load",
    "plan",
    "rewrite",
    "terraform",
]
