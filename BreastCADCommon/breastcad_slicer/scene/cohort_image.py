"""One image of a cohort's case: which of its outlines shows which row, and which the reader has changed."""

from collections.abc import Sequence
from contextlib import suppress

from breastcad.cases import Case
from breastcad.cohort.observation import observe
from breastcad.cohort.sharing import is_located
from breastcad.errors import InputError
from breastcad.findings import Analysis, Finding, Request
from breastcad.pipeline.modality import AnyModality
from breastcad_slicer.scene.annotation import Outline
from breastcad_slicer.scene.reviewed_image import ReviewedImage

NO_FINDING = ""
"""In place of a key: the label of a case in which nothing is outlined."""


class CaseImage:
    def __init__(self, image: ReviewedImage, cases: Sequence[Case]) -> None:
        self.image, self.study, self.cases = image, image.study, list(cases)
        self.links: dict[int, str] = {}
        """The key of the outline that shows each of the cases, by their place."""
        self.saved = self.outlines
        """As each was first shown, or last saved."""

    @property
    def outlines(self) -> dict[str, Outline]:
        return self.image.annotation.findings

    def is_changed(self, key: str) -> bool:
        """Not so what a search or another model has outlined anew, nor a new finding that has yet to be painted."""
        outline, saved = self.outlines[key], self.saved.get(key)
        if outline.origin == "search" or (
            saved and outline.origin == saved.origin == "click" and outline.click == saved.click
        ):
            return False
        return outline.fingerprint != saved.fingerprint if saved else bool(outline.region.mask.size)

    def link_marked(self, modality: AnyModality) -> None:
        """Link each row that says where its lesion is to the finding that training would take for it."""
        keys = list(self.outlines)
        findings = tuple(Finding(each.region, "search") for each in self.outlines.values())
        for place, case in enumerate(self.cases):
            if self.links.get(place) in keys or not is_located(case):
                continue
            # Training lists a row whose truth is unusable. Here it only stays without a finding.
            with suppress(InputError):
                (seen,) = observe(modality, Analysis(self.study, findings, self.study.image), Request(), [case])
                marked = (keys[each.index] for each in seen.findings if each.marked and each.index is not None)
                self.links[place] = next((key for key in marked if key not in self.links.values()), NO_FINDING)
