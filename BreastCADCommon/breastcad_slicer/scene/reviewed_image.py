"""One image of a review: which of its segments shows which row, and which the reader has changed."""

from collections.abc import Sequence
from contextlib import suppress

from breastcad.cases import Case
from breastcad.errors import InputError
from breastcad.findings import Analysis, Finding, Request
from breastcad.image import Point, Study
from breastcad.pipeline.modality import AnyModality
from breastcad_slicer.scene import Node, segments
from breastcad_slicer.scene.outlines import Outlines
from breastcad_slicer.scene.searched import BREAST_TAG, DISMISSED_TAG
from breastcad_slicer.scene.surfaces import remove_nodes
from breastcad_slicer.scene.volumes import phase_volumes

NO_FINDING = ""
"""In place of a segment's ID: the label of a case in which nothing is outlined."""


class ReviewedImage:
    def __init__(self, volume: Node, study: Study, cases: Sequence[Case], module_name: str) -> None:
        self.volume, self.study, self.cases = volume, study, list(cases)
        self.links: dict[int, str] = {}
        """The segment that shows each of the cases, by their place."""
        self.saved: dict[str, str] = {}
        """Each segment's fingerprint as it was first shown, or last saved."""
        self._clicks: dict[str, Point | None] = {}
        self._module_name = module_name
        self._outlines = Outlines(volume, module_name)

    @property
    def outlines(self) -> Outlines:
        if not self._outlines.is_in_scene and self.volume.GetScene() is not None:
            self._outlines = Outlines(self.volume, self._module_name)
        return self._outlines

    @property
    def keys(self) -> list[str]:
        outlines = self.outlines
        keys = outlines.keys if outlines.is_in_scene else []
        return [key for key in keys if not (outlines.tag(key, BREAST_TAG) or outlines.tag(key, DISMISSED_TAG))]

    def name(self, key: str) -> str:
        return self.outlines.segment(key).GetName()

    def take_as_saved(self, key: str) -> None:
        self.saved[key], self._clicks[key] = self.outlines.fingerprint(key), self._click(key)

    def follow_model(self) -> None:
        """Another model outlines the same clicks in its own way, which is no correction of the reader's."""
        for key in self.keys:
            if key in self.saved and self.outlines.is_automatic(key) and self._click(key) == self._clicks[key]:
                self.take_as_saved(key)

    def is_changed(self, key: str) -> bool:
        """Not so what a search has found anew, nor a new finding that has yet to be painted."""
        outlines = self.outlines
        if outlines.is_automatic(key) and self._click(key) is None:
            return False
        if key not in self.saved:
            return bool(outlines.region(key).voxel_count)
        return outlines.fingerprint(key) != self.saved[key]

    def link_marked(self, modality: AnyModality) -> None:
        """Link each row that says where its lesion is to the finding that training would take for it."""
        from breastcad.cohort.observation import observe

        keys = self.keys
        findings = tuple(Finding(self.outlines.region(key), "search") for key in keys)
        for place, case in enumerate(self.cases):
            if self.links.get(place) in keys or not is_located(case):
                continue
            # Training lists a row whose truth is unusable. Here it only stays without a finding.
            with suppress(InputError):
                (seen,) = observe(modality, Analysis(self.study, findings, self.study.image), Request(), [case])
                marked = (keys[each.index] for each in seen.findings if each.marked and each.index is not None)
                self.links[place] = next((key for key in marked if key not in self.links.values()), NO_FINDING)

    def remove(self) -> None:
        """With all that a panel has made from it, so that memory does not grow from case to case."""
        if self.outlines.is_in_scene:
            # In this order, or the Segment Editor takes up the next volume while it has no segmentation.
            remove_nodes(*reversed(_volumes_from(self.volume)), self.outlines.node)

    def _click(self, key: str) -> Point | None:
        return segments.read_click(self.outlines.segment(key))


def is_located(case: Case) -> bool:
    return case.truth.position is not None or case.truth.reference_mask is not None


def _volumes_from(volume: Node) -> list[Node]:
    roles: list[str] = []
    volume.GetNodeReferenceRoles(roles)
    referred = (volume.GetNodeReference(role) for role in roles)
    made = [node for node in referred if node is not None and node.IsA("vtkMRMLVolumeNode")]
    return [node for first in (volume, *made) for node in phase_volumes(first)]
