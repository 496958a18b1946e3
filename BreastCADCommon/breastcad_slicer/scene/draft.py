"""The automatic changes of an annotation. They touch no node, so they can run on a thread."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from breastcad.errors import InputError
from breastcad.findings import Finding, Progress, Request, part_of
from breastcad.image import Point, as_point
from breastcad.model import AnyModel
from breastcad.pipeline.modality import AnyModality
from breastcad_slicer.scene.annotation import Annotation, Outline, breast_outline, fingerprint, new_id
from breastcad_slicer.scene.measurer import Measured, Measurer


class Draft:
    """One image's annotation while a job changes it."""

    def __init__(self, annotation: Annotation, measurer: Measurer, model: AnyModel, outlines_breast: bool) -> None:
        self.before = self.annotation = annotation
        self.measurer, self.model = measurer, model
        self.added: list[str] = []
        """The keys of what the reader has asked for, as opposed to what a search has found."""
        self._outlines_breast = outlines_breast

    def put(self, key: str, outline: Outline | None) -> None:
        self.annotation = self.annotation.changed({key: outline})

    def analyse(self, *, search: bool) -> None:
        """Whatever the reader has corrected, drawn, remarked on or dismissed stays as it is."""
        self.measurer.asked = replace(self.measurer.asked, search=search)
        self._find_breast()
        for key, outline in self.annotation.findings.items():
            if outline.is_replaceable and outline.click and (region := self._segment(outline.click).region).mask.size:
                self.put(key, outline.outlined(region))
        if search:
            self._search()

    def add(self, request: Request) -> None:
        self.measurer.asked = replace(request, search=request.search or self.annotation.search_notes is not None)
        self._find_breast()
        for click in request.clicks:
            clicked = self._clicked(click, None)
            # A click just beside a finding may give its very outline, which is then restored rather than doubled.
            same = (key for key, each in self.annotation.outlines.items() if each.fingerprint == clicked.fingerprint)
            self.added.append(key := next(same, new_id()))
            self.put(key, replace(self.annotation.outlines.get(key, clicked), dismissed=False))
        for region in request.outlines:
            self.added.append(key := new_id())
            self.put(key, Outline(region))
        if request.searches:
            self._search()

    def outline_again(self, key: str, click: Point | None) -> None:
        if (outline := self.annotation.findings.get(key)) and (click or outline.click or outline.region.mask.size):
            self.added.append(key)
            self.put(key, self._clicked(click or outline.click or as_point(np.round(outline.region.centroid)), outline))

    def merged_with(self, now: Annotation) -> Annotation:
        """Its changes, but for those to outlines that the reader has changed since it was begun."""
        readers = now.changes_since(self.before)
        own = {key: each for key, each in self.annotation.changes_since(self.before).items() if key not in readers}
        return replace(now.changed(own), search_notes=self.annotation.search_notes)

    def _find_breast(self) -> None:
        outline = self.annotation.breast
        if self._outlines_breast and (outline is None or outline.origin != "outline"):
            region = self.measurer.breast
            self.put(self.annotation.breast_key or new_id(), (outline or breast_outline(region)).outlined(region))

    def _segment(self, click: Point) -> Finding:
        self.measurer.inputs.study.image.require_inside(click)
        finding = self.measurer.context.segment(click)
        return finding if finding.problem else self.measurer.measure(finding)

    def _clicked(self, click: Point, outline: Outline | None) -> Outline:
        finding = self._segment(click)
        if not finding.region.mask.size:
            raise InputError(finding.problem)
        return replace((outline or Outline(finding.region)).outlined(finding.region), click=click)

    def _search(self) -> None:
        """What was found before keeps its key and name, and is not added again if it has since been corrected."""
        outlines = {key: each for key, each in self.annotation.outlines.items() if not each.is_breast}
        lapsed = {key for key, each in outlines.items() if each.origin == "search" and each.is_replaceable}
        known = [each.region for key, each in outlines.items() if key not in lapsed]
        earlier = {each.automatic: key for key, each in outlines.items()}
        for finding in self.measurer.search(known):
            key = earlier.get(fingerprint(finding.region), new_id())
            outline = outlines.get(key) or Outline(finding.region).outlined(finding.region)
            self.put(key, replace(outline, confidence=float(finding.confidence)))
            lapsed.discard(key)
        notes = self.measurer.context.summarise((), detail=False).search_notes
        self.annotation = replace(self.annotation.changed(dict.fromkeys(lapsed)), search_notes=notes)


Edit = Callable[[Draft], None]


@dataclass(frozen=True)
class Worked:
    measured: list[Measured]
    lesions: list[list[str]]
    """The keys of each lesion, among the findings that the reader has not paired."""


def work_on(modality: AnyModality, tasks: Sequence[tuple[Draft, Edit | None]], progress: Progress) -> Worked:
    measured = []
    for number, (draft, edit) in enumerate(tasks):
        draft.measurer.progress = part_of(progress, number / len(tasks), (number + 1) / len(tasks))
        outlines = tuple(each.region for each in draft.annotation.findings.values())
        draft.measurer.asked = Request(outlines=outlines, search=draft.annotation.search_notes is not None)
        draft.measurer.progress(0, "")
        if edit:
            edit(draft)
        measured.append(draft.measurer.measured(draft.annotation, draft.model))
    if modality.link is None or not any(edit for _, edit in tasks):
        return Worked(measured, [])
    is_open = {
        key for draft, _ in tasks for key, each in draft.annotation.findings.items() if not each.paired_by_reader
    }
    unlinked = [
        replace(each, findings=tuple(replace(it, lesion_id="", lesion="") for it in each.findings if it.id in is_open))
        for each in (done.analysis for done in measured)
    ]
    lesions = defaultdict(list)
    for finding in (finding for analysis in modality.link(unlinked) for finding in analysis.findings):
        lesions[finding.lesion_id or finding.id].append(finding.id)
    return Worked(measured, list(lesions.values()))
