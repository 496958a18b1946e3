"""A method: one way from pixels to a score."""

from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from breastcad.learning.recipe import Recipe


class Settings(Protocol):
    """A modality's frozen dataclass of segmentation and feature settings, with whatever its outliner has learned."""

    @property
    def outliner(self) -> str: ...


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Method(Generic[S]):
    name: str
    summary: str
    settings: S
    recipe: Recipe
