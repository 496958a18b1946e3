"""One visit of a review in the scene: which outline is which row, and what the reader has changed."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from breastcad.cases import Case
from breastcad.cohort.annotations import LABELLED_BY, Correction, ReaderTable
from breastcad.errors import InputError
from breastcad.findings import Analysis, Finding, Request
from breastcad.image import Study
from breastcad.modality import AnyModality
from breastcad_slicer.scene import Node, segments
from breastcad_slicer.scene.outlines import Outlines
from breastcad_slicer.scene.searched import BREAST_TAG, DISMISSED_TAG
from breastcad_slicer.scene.surfaces import remove_nodes
from breastcad_slicer.scene.visits import Visit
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

    def is_changed(self, key: str) -> bool:
        """Not so what a search has found anew, nor a new finding that has yet to be painted."""
        outlines = self.outlines
        if outlines.is_automatic(key) and segments.read_click(outlines.segment(key)) is None:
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
            if self.links.get(place) not in keys and _is_located(case):
                (seen,) = observe(modality, Analysis(self.study, findings, self.study.image), Request(), [case])
                marked = (keys[each.index] for each in seen.findings if each.marked and each.index is not None)
                self.links[place] = next((key for key in marked if key not in self.links.values()), NO_FINDING)

    def remove(self) -> None:
        """With all that a panel has made from it, so that memory does not grow from case to case."""
        if self.outlines.is_in_scene:
            remove_nodes(self.outlines.node, *_volumes_from(self.volume))


class Review:
    def __init__(
        self, modality: AnyModality, table: ReaderTable, visit: Visit, images: Sequence[ReviewedImage]
    ) -> None:
        """Call it once the panel has outlined the case."""
        self._modality, self._table, self._searched = modality, table, visit.searched
        self.images = images
        self._labels: dict[str, bool] = {}
        """The reader's unsaved ones, by segment. Not in its tags, where undoing a stroke would undo them too."""
        for image in images:
            image.saved = {key: image.outlines.fingerprint(key) for key in image.keys}
            if visit.searched:
                image.link_marked(modality)
            else:
                image.links = dict(enumerate(image.keys[:1]))

    @property
    def has_corrected_breast(self) -> bool:
        """A table has no place for one."""
        shown = (image.outlines for image in self.images if image.outlines.is_in_scene)
        return any(each.tag(key, BREAST_TAG) and not each.is_automatic(key) for each in shown for key in each.keys)

    def lesion_of(self, finding: Finding | None) -> str | None:
        """The name under which to label the panel's chosen finding. None if it is not of this case."""
        if finding is None:
            return None if any(image.keys for image in self.images) else NO_FINDING
        found = (image.outlines.fingerprint(key) for image, key in self._named(finding.lesion))
        return finding.lesion if segments.fingerprint(finding.region) in found else None

    def label(self, lesion: str, *, blind: bool) -> bool | None:
        """Whether it is malignant. A blind reader is told only their own labels."""
        if (chosen := self._chosen_label(lesion)) is not None:
            return chosen
        keys = self._keys_of(lesion)
        for image in self.images:
            for place, case in enumerate(image.cases):
                is_own = case.columns.get(LABELLED_BY) == self._table.reader
                if image.links.get(place, NO_FINDING) in keys and (is_own or not blind):
                    return case.truth.malignant
        return None

    def set_label(self, lesion: str, malignant: bool) -> None:
        self._labels |= dict.fromkeys(self._keys_of(lesion), malignant)

    def save(self) -> bool:
        """Returns whether there was anything to save."""
        changes = [(image, *change) for image in self.images for change in self._changes(image)]
        if not changes:
            return False
        corrections = [correction for *_, correction in changes]
        _require_agreement(corrections)
        for (image, place, key, _), case in zip(changes, self._table.correct(corrections), strict=True):
            place = len(image.cases) if place is None else place
            image.cases[place : place + 1], image.links[place] = [case], key
            if key != NO_FINDING:
                image.saved[key] = image.outlines.fingerprint(key)
        # A label reaches all of a lesion's views.
        rows = self._table.cases
        for image in self.images:
            image.cases = [next((row for row in rows if _is_same_row(row, case)), case) for case in image.cases]
        self._labels.clear()
        return True

    def _changes(self, image: ReviewedImage) -> Iterator[tuple[int | None, str, Correction]]:
        """For each, the place of its case (None for a new lesion) and its segment."""
        keys = image.keys
        labels = {key: self._chosen_label(image.name(key)) for key in keys}
        touched = [key for key in keys if labels[key] is not None or image.is_changed(key)]
        if not keys and NO_FINDING in self._labels:
            yield 0, NO_FINDING, Correction(image.cases[0], image.study.image, self._labels[NO_FINDING])
        if touched and self._searched:
            image.link_marked(self._modality)
        places = {key: place for place, key in image.links.items() if key in keys}
        free = [place for place in range(len(image.cases)) if place not in places.values()]
        for key in sorted(touched, key=lambda key: not labels[key]):
            name, malignant, place = image.name(key), labels[key], places.get(key)
            outline = image.outlines.region(key) if image.is_changed(key) or place is None else None
            if outline is not None and not outline.voxel_count:
                raise InputError(f"An outline is empty ({name}); paint it, or discard the changes.")
            if place is None:
                place = next((each for each in free if self._takes(image.cases[each], malignant)), None)
                free = [each for each in free if each != place]
            correction = Correction(image.cases[place or 0], image.study.image, malignant, outline, self._searched)
            if place is None:
                malignant = self.label(name, blind=False)
                if malignant is None:
                    raise InputError("An outline that you have added or changed has no label; give it one, or discard.")
                correction = replace(correction, malignant=malignant, new_lesion=name)
            yield place, key, correction

    def _takes(self, case: Case, malignant: bool | None) -> bool:
        """Whether a row that has no outline on screen is to have this one. A benign vessel clears no cancer."""
        if not self._searched:
            return True
        return not _is_located(case) and malignant is not None and (malignant or not case.truth.malignant)

    def _chosen_label(self, lesion: str) -> bool | None:
        return next((self._labels[key] for key in self._keys_of(lesion) if key in self._labels), None)

    def _keys_of(self, lesion: str) -> list[str]:
        return [key for _, key in self._named(lesion)] or [NO_FINDING]

    def _named(self, lesion: str) -> list[tuple[ReviewedImage, str]]:
        return [(image, key) for image in self.images for key in image.keys if image.name(key) == lesion]


def _is_located(case: Case) -> bool:
    return case.truth.position is not None or case.truth.reference_mask is not None


def _is_same_row(case: Case, other: Case) -> bool:
    return (case.row, case.patient, case.source) == (other.row, other.patient, other.source)


def _require_agreement(corrections: Sequence[Correction]) -> None:
    labels: dict[object, bool] = {}
    for each in corrections:
        lesion = each.new_lesion or each.case.lesion_key
        if each.malignant is not None and labels.setdefault(lesion, each.malignant) != each.malignant:
            raise InputError("The table has these views as one lesion, but their labels differ; give them the same.")


def _volumes_from(volume: Node) -> list[Node]:
    roles: list[str] = []
    volume.GetNodeReferenceRoles(roles)
    referred = (volume.GetNodeReference(role) for role in roles)
    made = [node for node in referred if node is not None and node.IsA("vtkMRMLVolumeNode")]
    return [node for first in (volume, *made) for node in phase_volumes(first)]
