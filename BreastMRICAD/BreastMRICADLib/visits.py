"""A review of one study, or of a patient's visits with the latest first. It needs no Qt."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from breastcad import mri
from breastcad.errors import InputError
from breastcad.findings import Analysis, Finding
from breastcad.mri.followup.response import compare
from breastcad.mri.followup.tracking import track
from breastcad.pipeline.driver import same_lesion
from breastcad.scoring import Result, ranked
from breastcad.scoring.result import require_one_patient_in_order
from breastcad_slicer.scene import Node, Scene
from breastcad_slicer.scene.annotation import Outline, new_id, regrouped
from breastcad_slicer.scene.draft import Draft, Edit
from breastcad_slicer.scene.review import Review
from breastcad_slicer.scene.reviewed_image import ReviewedImage
from breastcad_slicer.scene.state import SavedState
from breastcad_slicer.scene.volumes import has_spacing, study_from_volume
from BreastMRICADLib.logic import MODULE_NAME, DceVolume, MriChoices


class MriReview(Review[MriChoices]):
    def __init__(self, scene: Scene) -> None:
        state = SavedState(scene, MODULE_NAME, MriChoices)
        super().__init__(state, mri.MODALITY, inputs_of=lambda volume: DceVolume(volume).inputs)

    def add_earlier_visit(self, volume: Node) -> None:
        volumes = [*self.state.volumes, volume]
        require_one_patient_in_order([study_from_volume(each) for each in volumes[::-1]])
        if not has_spacing(volume):
            raise InputError("This visit has no trustworthy spacing; choose it as the study first, and type one.")
        self.set_volumes(volumes)

    def compared(self) -> Sequence[Analysis]:
        """The visits with their changes, oldest first; none until each has been analysed and measured."""
        is_whole = len(self.images) > 1 and not any(image.annotation.is_blank for image in self.images)
        return _compared([image.analysis for image in self.images[::-1]]) if is_whole and self.is_measured else ()

    def result(self) -> Result:
        result = super().result()
        if len(self.images) > len(result.analyses):
            raise InputError("A visit has not been analysed; press Analyse first.")
        if len(self.images) == 1:
            return result
        return replace(result, analyses=tuple(_compared(result.analyses[::-1])[::-1]))

    def completed(self, edits: Mapping[ReviewedImage, Edit]) -> Mapping[ReviewedImage, Edit]:
        """Whatever is found or added in one visit is then followed through the others."""
        if len(self.images) == 1 or not edits:
            return edits
        drafts: list[Draft] = []
        count = len(self.images)

        def edit_then_follow(edit: Edit | None, draft: Draft) -> None:
            if edit or draft.annotation.is_blank:
                (edit or partial(Draft.analyse, search=True))(draft)
            _keep_matched(draft)
            drafts.insert(0, draft)
            if len(drafts) == count:
                _follow(drafts)

        return {image: partial(edit_then_follow, edits.get(image)) for image in self.images}


def visit_number(review: Review[MriChoices], image: ReviewedImage) -> int:
    """From 1, the oldest."""
    return len(review.images) - review.images.index(image)


def _compared(analyses: Sequence[Analysis]) -> list[Analysis]:
    """The line of a lesion that has gone takes the name that the review gave it."""
    names = {finding.lesion_id: finding.lesion for analysis in analyses for finding in analysis.findings}
    return [
        replace(each, findings=ranked(replace(finding, lesion=names[finding.lesion_id]) for finding in each.findings))
        for each in compare(analyses)
    ]


def _keep_matched(draft: Draft) -> None:
    """A new search does not know the outlines that tracking drew, and would drop the reader's matches with them."""
    for key, outline in draft.before.findings.items():
        if outline.paired_by_reader and key not in draft.annotation.outlines:
            found = {new: each for new, each in draft.annotation.findings.items() if new not in draft.before.outlines}
            doubles = [new for new, each in found.items() if same_lesion(each.region, outline.region)]
            draft.annotation = draft.annotation.changed({**dict.fromkeys(doubles), key: outline})


def _follow(drafts: Sequence[Draft]) -> None:
    """Oldest first. Outlines and matches that the reader has touched stay as they are."""
    drafts[0].measurer.progress(1, "Matching the visits")
    tracked = track([draft.measurer.context for draft in drafts], list(map(_to_track, drafts)))
    settled = {
        finding.lesion_id
        for draft, analysis in zip(drafts, tracked, strict=True)
        for finding in analysis.findings
        if finding.id in draft.annotation.findings and draft.annotation.findings[finding.id].paired_by_reader
    }
    lesions: dict[str, list[str]] = {}
    for draft, analysis in zip(drafts, tracked, strict=True):
        for key in draft.annotation.findings.keys() - {finding.id for finding in analysis.findings}:
            draft.put(key, None)
        for finding in analysis.findings:
            key = finding.id
            if key not in draft.annotation.findings and finding.lesion_id not in settled and _is_kept(finding, draft):
                draft.put(key := new_id(), _outline_of(finding))
            if key in draft.annotation.findings and not draft.annotation.findings[key].paired_by_reader:
                lesions.setdefault(finding.lesion_id, []).append(key)
    outlines = {key: each for draft in drafts for key, each in draft.annotation.outlines.items()}
    outlines = regrouped(outlines, list(lesions.values()))
    for draft in drafts:
        draft.annotation = draft.annotation.changed({key: outlines[key] for key in draft.annotation.outlines})


def _to_track(draft: Draft) -> Analysis:
    """Tracking redraws only the findings of a search, so whatever must stay is passed off as an outline."""
    analysis, findings = draft.measurer.measured(draft.annotation, draft.model).analysis, []
    for finding in analysis.findings:
        outline = draft.annotation.findings[finding.id]
        if outline.paired_by_reader or not outline.is_replaceable:
            findings.append(replace(finding, origin="outline"))
        elif finding.region.mask.size:
            findings.append(finding)
    return replace(analysis, findings=tuple(findings))


def _is_kept(finding: Finding, draft: Draft) -> bool:
    """A lesion that has gone needs no outline. One whose place was not scanned gets an empty one, lest it seem gone."""
    if not finding.region.mask.size:
        return "volume_mm3" not in finding.measurements
    dismissed = (draft.annotation.outlines[key].region for key in draft.annotation.dismissed)
    return not any(same_lesion(finding.region, region) for region in dismissed)


def _outline_of(finding: Finding) -> Outline:
    outline = Outline(finding.region, confidence=float(finding.confidence))
    return outline.outlined(finding.region) if finding.origin == "search" else outline
