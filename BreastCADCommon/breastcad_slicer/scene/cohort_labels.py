"""The labels and outlines of a case whose truth is being edited, and the rows that they are saved as."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from breastcad.cases import Case
from breastcad.cohort.annotations import Correction, ReaderTable
from breastcad.cohort.sharing import is_located
from breastcad.errors import InputError
from breastcad.findings import Finding
from breastcad.pipeline.modality import AnyModality
from breastcad_slicer.scene.cohort_groups import CaseGroup
from breastcad_slicer.scene.cohort_image import NO_FINDING, CaseImage
from breastcad_slicer.scene.reviewed_image import ReviewedImage


class CaseLabels:
    def __init__(
        self, modality: AnyModality, table: ReaderTable, group: CaseGroup, images: Sequence[ReviewedImage]
    ) -> None:
        """Call it once the panel has outlined the case."""
        self._modality, self._table, self._searched = modality, table, group.searched
        self.images = list(map(CaseImage, images, group.cases_by_image))
        self._labels: dict[str, bool] = {}
        """The reader's unsaved ones, by segment. Not in its tags, where undoing a stroke would undo them too."""
        for image in self.images:
            if group.searched:
                image.link_marked(modality)
            else:
                image.links = dict(enumerate(list(image.outlines)[:1]))

    @property
    def has_corrected_breast(self) -> bool:
        """A table has no place for one."""
        breasts = (each.image.annotation.breast for each in self.images)
        return any(breast.origin == "outline" for breast in breasts if breast)

    def lesion_of(self, finding: Finding | None) -> str | None:
        """The name under which to label the panel's chosen finding. None if it is not of this case."""
        if finding is None:
            return None if any(image.outlines for image in self.images) else NO_FINDING
        return finding.lesion if any(finding.id in image.outlines for image in self.images) else None

    def label(self, lesion: str) -> bool | None:
        """Whether it is malignant."""
        if (chosen := self._chosen_label(lesion)) is not None:
            return chosen
        keys = self._keys_of(lesion)
        for image in self.images:
            for place, case in enumerate(image.cases):
                if image.links.get(place, NO_FINDING) in keys:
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
                image.saved[key] = image.outlines[key]
        # A label reaches all of a lesion's views.
        rows = self._table.cases
        for image in self.images:
            image.cases = [next((row for row in rows if _is_same_row(row, case)), case) for case in image.cases]
        self._labels.clear()
        return True

    def _changes(self, image: CaseImage) -> Iterator[tuple[int | None, str, Correction]]:
        """For each, the place of its case (None for a new lesion) and its segment."""
        keys = list(image.outlines)
        labels = {key: self._chosen_label(image.outlines[key].name) for key in keys}
        touched = [key for key in keys if labels[key] is not None or image.is_changed(key)]
        if not keys and NO_FINDING in self._labels:
            yield 0, NO_FINDING, Correction(image.cases[0], image.study.image, self._labels[NO_FINDING])
        if touched and self._searched:
            image.link_marked(self._modality)
        places = {key: place for place, key in image.links.items() if key in keys}
        free = [place for place in range(len(image.cases)) if place not in places.values()]
        for key in sorted(touched, key=lambda key: not labels[key]):
            name, malignant, place = image.outlines[key].name, labels[key], places.get(key)
            outline = image.outlines[key].region if image.is_changed(key) or place is None else None
            if outline is not None and not outline.voxel_count:
                raise InputError(f"An outline is empty ({name}); paint it, or discard the changes.")
            if place is None:
                place = next((each for each in free if self._takes(image.cases[each], malignant)), None)
                free = [each for each in free if each != place]
            correction = Correction(image.cases[place or 0], image.study.image, malignant, outline, self._searched)
            if place is None:
                malignant = self.label(name)
                if malignant is None:
                    raise InputError("An outline that you have added or changed has no label; give it one, or discard.")
                correction = replace(correction, malignant=malignant, new_lesion=name)
            yield place, key, correction

    def _takes(self, case: Case, malignant: bool | None) -> bool:
        """Whether a row that has no outline on screen is to have this one. A benign vessel clears no cancer."""
        if not self._searched:
            return True
        return not is_located(case) and malignant is not None and (malignant or not case.truth.malignant)

    def _chosen_label(self, lesion: str) -> bool | None:
        return next((self._labels[key] for key in self._keys_of(lesion) if key in self._labels), None)

    def _keys_of(self, lesion: str) -> list[str]:
        return [key for _, key in self._named(lesion)] or [NO_FINDING]

    def _named(self, lesion: str) -> list[tuple[CaseImage, str]]:
        return [(image, key) for image in self.images for key in image.outlines if image.outlines[key].name == lesion]


def _is_same_row(case: Case, other: Case) -> bool:
    return (case.row, case.patient, case.source) == (other.row, other.patient, other.source)


def _require_agreement(corrections: Sequence[Correction]) -> None:
    labels: dict[object, bool] = {}
    for each in corrections:
        lesion = each.new_lesion or each.case.lesion_key
        if each.malignant is not None and labels.setdefault(lesion, each.malignant) != each.malignant:
            raise InputError("The table has these views as one lesion, but their labels differ; give them the same.")
