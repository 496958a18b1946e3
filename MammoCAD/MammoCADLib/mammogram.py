"""One mammographic view in the scene: its volume, its outlines, and the findings that belong to them.

Each segment is one finding, and is named after its lesion. Its tags hold the click and the fingerprint of the automatic
outline. So the segmentation holds everything, and whatever saves, restores or undoes it does so for the findings too.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace

from breastcad import mammo, scoring
from breastcad.errors import InputError, SpacingNeededError
from breastcad.findings import Analysis, Finding, Request
from breastcad.image import EMPTY_REGION, Point, Region, Study
from breastcad.model import AnyModel
from breastcad_slicer.scene import Node, segments
from breastcad_slicer.scene.outlines import Outlines
from breastcad_slicer.scene.volumes import has_spacing, revision, study_from_volume


class Mammogram:
    def __init__(self, volume: Node, slot: str) -> None:
        self._slot = slot
        self.volume = volume
        self.outlines = Outlines(volume, "MammoCAD")
        self.before_change: Callable[[], None] = lambda: None
        """Called before each automatic change of the outlines, to make it undoable."""
        self._analyses: dict[object, Analysis] = {}
        self._analysed_with: object = None

    @property
    def study(self) -> Study:
        """The place that the user gave the image tells its view, unless its header does."""
        study = study_from_volume(self.volume)
        return replace(study, view=study.view or self._slot)

    @property
    def lesions(self) -> dict[str, str]:
        """The lesion that each segment shows, by segment ID."""
        return {key: self.outlines.segment(key).GetName() for key in self.outlines.keys}

    @property
    def clicks(self) -> dict[str, Point]:
        return {key: click for key in self.lesions if (click := segments.read_click(self.outlines.segment(key)))}

    def segment_near(self, pixel: Point, preferred: str | None) -> str | None:
        """The outline whose box is nearest to that pixel, for a stroke that starts there."""

        def distance(key: str) -> float:
            region = self.outlines.region(key)
            if not region.voxel_count:
                return math.dist(pixel, self.clicks.get(key, pixel))
            box = zip(pixel, reversed(region.box), strict=True)
            return math.hypot(*(max(part.start - value, value - part.stop + 1, 0) for value, part in box))

        return min(self.lesions, key=lambda key: (distance(key), key != preferred), default=None)

    def add_click(self, click: Point, lesion: str, model: AnyModel) -> str:
        """Outline the mass at a pixel. While the spacing is unknown the click is kept, with an empty outline."""
        region = self._outline_from(click, model)
        self.before_change()
        segment_id = self.outlines.add(lesion)
        self._write_clicked(segment_id, click, region)
        return segment_id

    def add_outline(self, region: Region, lesion: str) -> str:
        self.before_change()
        segment_id = self.outlines.add(lesion)
        self.outlines.write(segment_id, region)
        return segment_id

    def redo_outline(self, segment_id: str, model: AnyModel, click: Point | None = None) -> None:
        """From a new click, or else from its own, or else from the middle of the outline."""
        click = click or self.clicks.get(segment_id) or _middle(self.outlines.region(segment_id))
        if click is not None:
            region = self._outline_from(click, model)
            self.before_change()
            self._write_clicked(segment_id, click, region)

    def outline_waiting_clicks(self, model: AnyModel) -> None:
        """Those that got no outline, as for want of a spacing."""
        for segment_id in self.clicks:
            if self.outlines.is_automatic(segment_id) and not self.outlines.region(segment_id).voxel_count:
                self.redo_outline(segment_id, model)

    def rename(self, segment_id: str, lesion: str) -> None:
        self.before_change()
        self.outlines.segment(segment_id).SetName(lesion)

    def remove(self, segment_id: str) -> None:
        self.before_change()
        self.outlines.node.RemoveSegment(segment_id)

    def findings(self, model: AnyModel) -> dict[str, Finding]:
        """The finding of every outline as it is now, by segment ID. Only changed outlines are measured again."""
        return {key: self._finding(key, model) for key in self.lesions}

    def analysis(self, findings: Iterable[Finding]) -> Analysis:
        """What `findings` gave, ranked and with the notes on them."""
        study = self.study
        analyses = filter(None, (self._analyses.get(_key_of(self._request(key))) for key in self.lesions))
        notes = tuple(dict.fromkeys(note for analysis in analyses for note in analysis.notes))
        return Analysis(study, scoring.ranked(findings), study.image, notes=notes)

    def _write_clicked(self, segment_id: str, click: Point, region: Region) -> None:
        self.outlines.write_automatic(segment_id, region)
        segments.write_click(self.outlines.segment(segment_id), click)

    def _finding(self, segment_id: str, model: AnyModel) -> Finding:
        request = self._request(segment_id)
        try:
            (finding,) = self._analyse(request, model).findings
        except SpacingNeededError as error:
            finding = Finding(self.outlines.region(segment_id), "outline", problem=str(error))
        name = self.outlines.segment(segment_id).GetName()
        finding = replace(finding, lesion=name, lesion_id=name)
        if self.outlines.is_automatic(segment_id):
            return replace(finding, origin="click", click=self.clicks[segment_id])
        return replace(finding, origin="outline", click=None)

    def _request(self, segment_id: str) -> Request:
        """A click that gave no outline is asked about again, since only that tells why."""
        region = self.outlines.region(segment_id)
        if not region.voxel_count and self.outlines.is_automatic(segment_id):
            return Request(clicks=(self.clicks[segment_id],))
        return Request(outlines=(region,))

    def _outline_from(self, click: Point, model: AnyModel) -> Region:
        study = self.study
        try:
            study.image.require_inside(click)
        except InputError:
            raise InputError("That is outside the image; click on the mass.") from None
        if not has_spacing(self.volume):
            return EMPTY_REGION
        analysis = scoring.analyse(mammo.MODALITY, study, Request(clicks=(click,)), model)
        region = analysis.findings[0].region
        self._cache(model)[segments.fingerprint(region) if region.voxel_count else click] = analysis
        return region

    def _analyse(self, request: Request, model: AnyModel) -> Analysis:
        key, cache = _key_of(request), self._cache(model)
        if key not in cache:
            cache[key] = scoring.analyse(mammo.MODALITY, self.study, request, model)
        return cache[key]

    def _cache(self, model: AnyModel) -> dict[object, Analysis]:
        # Sigma and t change how a click is outlined, but not how an outline is scored, which `views` decides.
        depends_on = (revision(self.volume), model.views)
        if depends_on != self._analysed_with:
            self._analyses, self._analysed_with = {}, depends_on
        return self._analyses


def _key_of(request: Request) -> object:
    return request.clicks[0] if request.clicks else segments.fingerprint(request.outlines[0])


def _middle(region: Region) -> Point | None:
    if not region.voxel_count:
        return None
    x, y, z = (float(round(value)) for value in region.centroid)
    return x, y, z
