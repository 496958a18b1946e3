"""The stages that each modality supplies.

study -> prepare -> detect -> segment -> measure -> summarise
         (once)    a click enters ^    ^ an outline enters
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from breastcad.findings import Analysis, Finding, Progress
from breastcad.image import Point, Region


@dataclass(frozen=True, eq=False)
class Candidate:
    """A place that a detector takes for a lesion."""

    point: Point
    confidence: float
    region: Region | None = None
    """From a detector that outlines too. Without it, the point is segmented just as a click is."""


class Context(Protocol):
    """One image as `Modality.prepare` gives it, with all that is worked out once: orientation, breast, network maps.

    Its caller owns it, so a corrected outline costs one `measure`, and nothing is cached anywhere else.
    """

    def detect(self, known: Sequence[Region], progress: Progress) -> Sequence[Candidate]:
        """The lesions beside the `known` ones, the surest first."""

    def segment(self, click: Point) -> Finding:
        """The lesion at a pixel; or an empty region, with the `problem` that says why there is none."""

    def measure(self, finding: Finding, detail: bool) -> Finding:
        """Its features and measurements, or its `problem`. They rest on the region, however that was come by."""

    def summarise(self, findings: Sequence[Finding], detail: bool, searched: bool = False) -> Analysis:
        """These measured findings, with what holds for the whole image: the breast, maps and notes."""
