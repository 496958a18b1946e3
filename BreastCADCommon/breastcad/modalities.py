"""The three modalities by name. Each is imported only when it is asked for."""

from collections.abc import Iterator
from importlib import import_module
from typing import TYPE_CHECKING, Protocol, cast

if TYPE_CHECKING:
    from breastcad.cases import SimulatedCase
    from breastcad.findings import Request
    from breastcad.image import Study
    from breastcad.pipeline.modality import AnyModality

MODALITY_NAMES = ("mammo", "mri", "ctlm")


class Phantoms(Protocol):
    """What each modality's `phantom` module offers."""

    def demo_studies(self) -> "list[tuple[Study, Request]]": ...

    def labelled_cases(self, count: int, seed: int) -> "Iterator[SimulatedCase]": ...


def modality_named(name: str) -> "AnyModality":
    return import_module(f"breastcad.{name}").MODALITY


def phantoms_named(name: str) -> Phantoms:
    return cast(Phantoms, import_module(f"breastcad.{name}.phantom"))
