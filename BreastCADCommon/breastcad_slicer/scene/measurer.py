"""An image's context, and what has been measured with it. Nothing here touches a node but `plain_inputs`."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from breastcad.errors import InputError
from breastcad.findings import Analysis, Finding, Progress, Request, no_progress
from breastcad.image import EMPTY_REGION, Region, Study
from breastcad.model import AnyModel
from breastcad.pipeline import driver
from breastcad.pipeline.modality import AnyModality
from breastcad.pipeline.stages import Context
from breastcad.scoring import score_analysis
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.annotation import Annotation, Outline, fingerprint
from breastcad_slicer.scene.volumes import revision, study_from_volume


@dataclass(frozen=True)
class Inputs:
    """What an image's context is prepared from."""

    study: Study
    request: Request
    """What the user has said of it, such as its phases."""
    revision: object
    """Differs whenever either does."""


def plain_inputs(volume: Node) -> Inputs:
    return Inputs(study_from_volume(volume), Request(), revision(volume))


def as_marked(finding: Finding, key: str, outline: Outline) -> Finding:
    """With all that its segment says of it."""
    return replace(
        finding,
        region=outline.region,
        id=key,
        lesion=outline.name,
        lesion_id=outline.lesion_id,
        terms=outline.remarks,
        origin=outline.origin,
        click=outline.click if outline.origin == "click" else None,
        confidence=outline.confidence if outline.origin == "search" else 1.0,
    )


class Measurer:
    """It prepares the context at its first use, and measures each outline once."""

    def __init__(self, modality: AnyModality, inputs: Inputs, model: AnyModel, breast: Outline | None) -> None:
        self.inputs = inputs
        self.progress: Progress = no_progress
        self.asked = Request()
        """These two are those of the job that is using it. What is asked may settle a doubt about the image."""
        self.refusal: InputError | None = None
        """Why the context could not be prepared."""
        self._modality, self._method, self._given_breast = modality, model.method, breast
        self._is_for_search = False
        self._breasts = {breast.fingerprint if breast else None}
        self._measured: dict[object, Finding] = {}

    def serves(self, inputs: Inputs, model: AnyModel, breast: Outline | None) -> bool:
        is_same = (inputs.revision, model.method) == (self.inputs.revision, self._method)
        return is_same and (breast.fingerprint if breast else None) in self._breasts

    @cached_property
    def context(self) -> Context:
        breast = self._given_breast.region if self._given_breast else None
        request = replace(self.inputs.request, breast=breast, progress=lambda *step: self.progress(*step))
        request = replace(request, clicks=self.asked.clicks, outlines=self.asked.outlines, search=self.asked.search)
        self._is_for_search = request.searches
        try:
            return driver.prepare(self._modality, self.inputs.study, request, self._method)
        except InputError as error:
            self.refusal = error
            raise

    @cached_property
    def breast(self) -> Region:
        """The one that was given, or else the one that the context has found."""
        if self._given_breast:
            return self._given_breast.region
        found = self.context.summarise((), detail=False).breast or EMPTY_REGION
        self._breasts.add(fingerprint(found))
        return found

    def measure(self, finding: Finding) -> Finding:
        if (known := _measured_from(finding)) not in self._measured:
            self._measured[known] = self.context.measure(finding, detail=True)
        return self._measured[known]

    def search(self, known: Sequence[Region]) -> list[Finding]:
        context = self.context
        if not self._is_for_search:
            # An image that will do for a click may be unfit for a search.
            self._modality.confirm(self.inputs.study, replace(self.inputs.request, outlines=tuple(known), search=True))
        found = driver.search(context, known, self.progress)
        self._measured |= {_measured_from(finding): finding for finding in found}
        return found

    def measured(self, annotation: Annotation, model: AnyModel) -> "Measured":
        outlines, study, problem = annotation.findings, self.inputs.study, ""
        try:
            findings = [
                as_marked(self.measure(Finding(each.region, "outline", terms=each.remarks)), key, each)
                for key, each in outlines.items()
            ]
            searched = annotation.search_notes is not None
            analysis = score_analysis(self.context.summarise(findings, detail=True, searched=searched), model)
        except InputError as error:
            problem = str(error)
            findings = [Finding(it.region, "outline", id=key, problem=problem) for key, it in outlines.items()]
            analysis = Analysis(study, tuple(findings), study.image)
        return Measured(self, analysis, problem, _scored_from(model, annotation))


@dataclass(frozen=True)
class Measured:
    measurer: Measurer
    analysis: Analysis
    problem: str
    """Why nothing on this image can be measured."""
    scored_from: object

    def is_of(self, inputs: Inputs, model: AnyModel, annotation: Annotation) -> bool:
        is_same = self.scored_from == _scored_from(model, annotation)
        return is_same and self.measurer.serves(inputs, model, annotation.breast)


def _measured_from(finding: Finding) -> object:
    return fingerprint(finding.region), frozenset(finding.terms.items())


def _scored_from(model: AnyModel, annotation: Annotation) -> object:
    outlines = {key: (it.fingerprint, it.origin, it.confidence, it.remarks) for key, it in annotation.findings.items()}
    return model.views, model.threshold, outlines
