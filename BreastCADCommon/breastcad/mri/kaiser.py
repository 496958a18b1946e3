"""The Kaiser score of Baltzer, Dietzel and Kaiser: a tree from a reader's terms to a number from 1 to 11."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class _Question:
    term: str
    answers: Mapping[str, "tuple[str, _Question | int]"]
    """By the term's value: the step in words, and where it leads."""


def _oedema(without: int, present: int) -> _Question:
    """Oedema needs a T2 image, so it is unknown unless the reader gives it, and the lower score then stands."""
    return _Question(
        "oedema",
        {"unknown": ("oedema unknown", without), "absent": ("no oedema", without), "present": ("oedema", present)},
    )


def _margin(circumscribed: int, irregular: int) -> _Question:
    return _Question(
        "mass_margin",
        {"circumscribed": ("circumscribed margin", circumscribed), "irregular": ("irregular margin", irregular)},
    )


def _curve(persistent: _Question | int, plateau: _Question, washout: _Question) -> _Question:
    branches = {"persistent": persistent, "plateau": plateau, "washout": washout}
    return _Question("kaiser_curve", {curve: (curve, branch) for curve, branch in branches.items()})


_PATTERN = _Question(
    "internal_enhancement",
    {"homogeneous": ("homogeneous", 4), "heterogeneous": ("heterogeneous", 8), "rim": ("rim enhancement", 8)},
)
_NO_ROOT = "no root sign", _curve(_margin(1, 3), _margin(2, 5), _PATTERN)
_ROOT = "root sign", _curve(6, _oedema(7, 10), _oedema(9, 11))
_TREE = _Question("mass_margin", {"circumscribed": _NO_ROOT, "irregular": _NO_ROOT, "spiculated": _ROOT})


def kaiser_score(terms: Mapping[str, float | str]) -> tuple[int, tuple[str, ...]] | None:
    """The score and the steps that led to it; None if the tree asks for a term that is missing."""
    known = {"oedema": "unknown", **terms}
    node: _Question | int = _TREE
    path = []
    while isinstance(node, _Question):
        if node.term not in known:
            return None
        step, node = node.answers[str(known[node.term])]
        path.append(step)
    return node, tuple(path)
