"""A method: one way from pixels to a score."""

from dataclasses import dataclass, field
from typing import Any, Generic, Protocol, TypeVar

from breastcad.learning.recipe import Recipe


class Settings(Protocol):
    """A modality's frozen dataclass of segmentation and feature settings, with whatever its segmenter has learned."""

    @property
    def outliner(self) -> str:
        """The segmenter's name."""


S = TypeVar("S", bound=Settings)


@dataclass(frozen=True)
class Method(Generic[S]):
    name: str
    summary: str
    settings: S
    recipe: Recipe
    versions: dict[str, int] = field(default_factory=dict)
    """By name, each feature or segmenter of which it uses a later definition than the first."""
    networks: dict[str, str] = field(default_factory=dict)
    """By role, such as "detector", the SHA-256 of the weights that it runs."""

    def version(self, definition: str) -> int:
        return self.versions.get(definition, 1)


AnyMethod = Method[Any]
