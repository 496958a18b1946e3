"""A volume that is searched for findings, each of which is kept as a segment beside one for the breast.

The segments and their tags hold everything, so whatever saves, restores or undoes them does so for the findings too.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

from breastcad.errors import InputError
from breastcad.findings import Analysis, Finding, Request
from breastcad.image import Point, Region, Study
from breastcad.model import AnyModel
from breastcad.pipeline.modality import AnyModality
from breastcad.report.palette import BREAST, BREAST_NAME
from breastcad.scoring import Result, ranked
from breastcad_slicer.scene import Node, segments
from breastcad_slicer.scene.outlines import AUTOMATIC_TAG, Outlines
from breastcad_slicer.scene.searching import Job, Outcome, measure_outlines
from breastcad_slicer.scene.state import Choices, decode, encode
from breastcad_slicer.scene.volumes import revision, study_from_volume

BREAST_TAG = "BreastCAD.Breast"
CONFIDENCE_TAG = "BreastCAD.Confidence"
DISMISSED_TAG = "BreastCAD.Dismissed"
SEARCH_NOTES_ATTRIBUTE = "BreastCAD.SearchNotes"
STROKE_REACH_MM = 6.0


@dataclass(frozen=True)
class SearchChoices(Choices):
    selected: str = ""
    """A segment's ID."""


class SearchedVolume:
    def __init__(self, volume: Node, modality: AnyModality, module_name: str) -> None:
        self.volume = volume
        self.modality = modality
        self.outlines = Outlines(volume, module_name)
        self.before_change: Callable[[], None] = lambda: None
        """Called before each automatic change of the outlines, to make it undoable."""
        self._measured: dict[str, Finding] = {}
        self._measured_with: object = None
        self._notes: tuple[str, ...] = ()

    # What a modality may change.

    @property
    def study(self) -> Study:
        return study_from_volume(self.volume)

    @property
    def request(self) -> Request:
        """What every request starts from, such as the phases that the user has chosen."""
        return Request()

    @property
    def revision(self) -> object:
        """Differs whenever `study` or `request` does."""
        return revision(self.volume), self.request

    def is_pinned(self, key: str) -> bool:
        """Whether an outline must stay as it is although it is still automatic, as when the user has labelled it."""
        return False

    # What the scene holds.

    @property
    def keys(self) -> list[str]:
        """The findings that have not been dismissed."""
        return [key for key in self._finding_keys() if not self.outlines.tag(key, DISMISSED_TAG)]

    @property
    def dismissed(self) -> list[str]:
        """They stay, hidden, so that no later search brings them back."""
        return [key for key in self._finding_keys() if self.outlines.tag(key, DISMISSED_TAG)]

    @property
    def breast_key(self) -> str | None:
        return next((key for key in self.outlines.keys if self.outlines.tag(key, BREAST_TAG)), None)

    @property
    def breast(self) -> Region | None:
        """None before the first analysis, and empty if the image shows no breast."""
        return None if self.breast_key is None else self.outlines.region(self.breast_key)

    @property
    def is_searched(self) -> bool:
        return self.breast_key is not None and self.outlines.node.GetAttribute(SEARCH_NOTES_ATTRIBUTE) is not None

    @property
    def notes(self) -> tuple[str, ...]:
        """As of the last call of `findings`."""
        return (*self._notes, *self.search_notes)

    @property
    def search_notes(self) -> tuple[str, ...]:
        """What the last search had to say, such as why it may have missed lesions."""
        saved = self.outlines.node.GetAttribute(SEARCH_NOTES_ATTRIBUTE)
        return decode(saved, tuple[str, ...]) if self.is_searched else ()

    def fingerprints(self) -> object:
        """Differs whenever anything has changed on which a job depends."""
        if not self.outlines.is_in_scene:
            return None
        return self.revision, self.dismissed, [self.outlines.fingerprint(key) for key in self.outlines.keys]

    def findings(self, model: AnyModel) -> dict[str, Finding]:
        """By key, the most suspicious first. Only the outlines that have changed are measured again."""
        measured, keys = self._cache(model), self.keys
        if changed := [key for key in keys if self.outlines.fingerprint(key) not in measured]:
            analysis = self._measure(changed, model)
            measured.update(zip(map(self.outlines.fingerprint, changed), analysis.findings, strict=True))
            self._notes = analysis.notes
        key_of = {self._with_history(key, measured[self.outlines.fingerprint(key)]): key for key in keys}
        return {key_of[finding]: finding for finding in ranked(key_of)}

    def result(self, model: AnyModel) -> Result:
        if not self.keys and not self.is_searched:
            raise InputError("There is no result yet; press Analyse first.")
        findings = tuple(self.findings(model).values())
        analysis = self._measure(self.keys, model)
        self._notes = analysis.notes
        return Result(self.modality, model, (replace(analysis, findings=findings, notes=self.notes),))

    # Changing it.

    def analysis_job(self, model: AnyModel, *, search: bool = True) -> Job:
        """Do all that is automatic afresh. Whatever the user has corrected, drawn or dismissed stays as it is."""
        redone = [key for key in self.keys if self.outlines.is_automatic(key) and not self.is_pinned(key)]
        clicks = {key: click for key in redone if (click := segments.read_click(self.outlines.segment(key)))}
        kept = [key for key in self._finding_keys() if key not in redone]
        corrected = self.breast_key is not None and not self.outlines.is_automatic(self.breast_key)
        request = replace(
            self.request,
            clicks=tuple(clicks.values()),
            outlines=tuple(map(self.outlines.region, kept)),
            search=search,
            breast=self.breast if corrected else None,
        )
        return Job(self.modality, self.study, request, model, (*clicks, *kept))

    def adding_job(self, model: AnyModel, added: Request) -> Job:
        """Add these clicks and outlines as findings; a search, and a breast, if the request has them."""
        breast = added.breast or self.breast
        request = replace(
            self.request, clicks=added.clicks, outlines=added.outlines, search=added.search, breast=breast
        )
        return Job(self.modality, self.study, request, model)

    def keep(self, outcome: Outcome) -> list[str]:
        """Put a job's outcome into the scene, as one step to undo. Returns the keys of what was added by hand."""
        job, request = outcome.job, outcome.job.request
        asked = len(request.clicks) + len(request.outlines)
        added = () if job.keys else outcome.findings[:asked]
        if missed := [finding for finding in added if finding.origin == "click" and not finding.region.voxel_count]:
            raise InputError(missed[0].problem)
        self.before_change()
        self._keep_breast(outcome)
        for key, finding in zip(job.keys, outcome.findings, strict=False):
            if finding.origin == "click" and finding.region.voxel_count:
                self.outlines.write_automatic(key, finding.region)
        keys = [self._clicked_again(finding) or self._add(finding) for finding in added]
        if request.searches:
            self._keep_found(outcome.findings[asked:])
            self.outlines.node.SetAttribute(SEARCH_NOTES_ATTRIBUTE, encode(outcome.search_notes))
        self._cache(job.model).update({segments.fingerprint(each.region): each for each in outcome.findings})
        self._notes = outcome.notes
        return keys

    def add_outline(self, region: Region) -> str:
        """As part of a larger change, for which the caller has called `before_change`."""
        return self._add(Finding(region, "outline"))

    def dismiss(self, key: str) -> None:
        self.before_change()
        self.outlines.segment(key).SetTag(DISMISSED_TAG, "1")

    def restore(self, *keys: str) -> None:
        self.before_change()
        for key in keys:
            self.outlines.segment(key).RemoveTag(DISMISSED_TAG)

    def key_at(self, pixel: Point) -> str | None:
        return self.outlines.smallest_at(pixel, self.keys)

    def key_for_stroke(self, pixel: Point, chosen: str) -> str:
        """The chosen finding, unless the stroke starts well away from it and at another."""
        image, regions = self.study.image, {key: self.outlines.region(key) for key in self.keys}

        def is_near(region: Region) -> bool:
            box = zip(pixel, reversed(region.padded_box(image, STROKE_REACH_MM)), strict=True)
            return all(part.start <= value < part.stop for value, part in box)

        if not regions[chosen].mask.size or is_near(regions[chosen]):
            return chosen
        near = [key for key, region in regions.items() if region.mask.size and is_near(region)]
        return self.key_at(pixel) or min(near, key=lambda key: regions[key].mask.size, default=chosen)

    def _keep_breast(self, outcome: Outcome) -> None:
        key = self.breast_key
        if key is None:
            key = self.outlines.add(BREAST_NAME, BREAST)
            self.outlines.segment(key).SetTag(BREAST_TAG, "1")
        given = outcome.job.request.breast is not None
        (self.outlines.write if given else self.outlines.write_automatic)(key, outcome.breast)

    def _keep_found(self, found: tuple[Finding, ...]) -> None:
        """What was found before keeps its name, and is not added again if the user has since corrected it."""
        earlier = {self.outlines.tag(key, AUTOMATIC_TAG): key for key in self._finding_keys()}
        fingerprints = {finding: segments.fingerprint(finding.region) for finding in ranked(found)}
        for key in self.keys:
            replaceable = self._origin(key) == "search" and not self.is_pinned(key)
            if replaceable and self.outlines.fingerprint(key) not in fingerprints.values():
                self.outlines.node.RemoveSegment(key)
        for finding, fingerprint in fingerprints.items():
            key = earlier.get(fingerprint) or self._add(finding)
            self.outlines.segment(key).SetTag(CONFIDENCE_TAG, repr(float(finding.confidence)))

    def _clicked_again(self, finding: Finding) -> str | None:
        """A click just beside a finding may give its very outline, which is then restored rather than doubled."""
        fingerprint = segments.fingerprint(finding.region)
        for key in self._finding_keys() if finding.origin == "click" else ():
            if self.outlines.fingerprint(key) == fingerprint:
                self.outlines.segment(key).RemoveTag(DISMISSED_TAG)
                return key
        return None

    def _add(self, finding: Finding) -> str:
        taken = {self.outlines.segment(key).GetName() for key in self.outlines.keys}
        key = self.outlines.add(next(name for n in itertools.count(1) if (name := f"Finding {n}") not in taken))
        (self.outlines.write if finding.origin == "outline" else self.outlines.write_automatic)(key, finding.region)
        if finding.click is not None:
            segments.write_click(self.outlines.segment(key), finding.click)
        return key

    def _finding_keys(self) -> list[str]:
        return [key for key in self.outlines.keys if not self.outlines.tag(key, BREAST_TAG)]

    def _origin(self, key: str) -> str:
        if not self.outlines.is_automatic(key):
            return "outline"
        return "search" if segments.read_click(self.outlines.segment(key)) is None else "click"

    def _with_history(self, key: str, finding: Finding) -> Finding:
        """An outline that the user has corrected is the user's, just as one given to the command is."""
        segment, origin = self.outlines.segment(key), self._origin(key)
        finding = replace(finding, lesion=segment.GetName(), origin="outline", click=None, confidence=1.0)
        if origin == "click":
            return replace(finding, origin="click", click=segments.read_click(segment))
        if origin == "search":
            return replace(finding, origin="search", confidence=float(self.outlines.tag(key, CONFIDENCE_TAG) or 1))
        return finding

    def _measure(self, keys: list[str], model: AnyModel) -> Analysis:
        request = replace(self.request, breast=self.breast)
        return measure_outlines(self.modality, self.study, request, model, tuple(map(self.outlines.region, keys)))

    def _cache(self, model: AnyModel) -> dict[str, Finding]:
        """Measured findings by the fingerprint of their outline."""
        depends_on = (self.revision, self.breast, model.method.settings, model.views)
        if depends_on != self._measured_with:
            self._measured, self._measured_with = {}, depends_on
        return self._measured
