"""One image of a review: its volume, what is marked on it, and what was last measured there."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np

from breastcad.findings import Analysis, Finding
from breastcad.image import Point, Region, Study
from breastcad.model import AnyModel
from breastcad.scoring import ranked
from breastcad_slicer.scene import Node
from breastcad_slicer.scene.annotation import Annotation
from breastcad_slicer.scene.measurer import Inputs, Measured, Measurer, as_marked
from breastcad_slicer.scene.outlines import OutlinesNode
from breastcad_slicer.scene.regrid import follow_volume
from breastcad_slicer.scene.surfaces import remove_nodes
from breastcad_slicer.scene.volumes import phase_volumes

STROKE_REACH_MM = 6.0


class ReviewedImage:
    def __init__(self, volume: Node, module_name: str, inputs_of: Callable[[Node], Inputs]) -> None:
        self.volume = volume
        self.segmentation = OutlinesNode(volume, module_name)
        self.measurer: Measurer | None = None
        """That of its last job."""
        self.measured: Measured | None = None
        """It may be of earlier outlines, until `jobs.measuring` has run."""
        self._inputs_of = inputs_of
        self.annotation = self.read()
        """As of the review's last `refresh` or change."""

    @property
    def inputs(self) -> Inputs:
        return self._inputs_of(self.volume)

    @property
    def study(self) -> Study:
        return self.inputs.study

    @property
    def is_in_scene(self) -> bool:
        nodes = (self.volume, self.segmentation.node)
        return all(node.GetScene() and node.GetScene().IsNodePresent(node) for node in nodes)

    @property
    def is_searched(self) -> bool:
        return self.annotation.search_notes is not None

    @property
    def breast(self) -> Region | None:
        return self.annotation.breast.region if self.annotation.breast else None

    @property
    def findings(self) -> dict[str, Finding]:
        """As last measured, but with their present outlines and names."""
        measured = {each.id: each for each in self.measured.analysis.findings} if self.measured else {}
        return {
            key: as_marked(measured.get(key) or Finding(each.region, "outline", problem="Measuring..."), key, each)
            for key, each in self.annotation.findings.items()
        }

    @property
    def analysis(self) -> Analysis:
        """Ranked. Like `findings`, it may lag behind the outlines."""
        inputs, search_notes = self.inputs, self.annotation.search_notes or ()
        study = inputs.study
        is_of_study = self.measured and self.measured.measurer.inputs.revision == inputs.revision
        analysis = self.measured.analysis if self.measured and is_of_study else Analysis(study, (), study.image)
        analysis = replace(analysis, findings=ranked(self.findings.values()), search_notes=search_notes)
        return replace(analysis, notes=analysis.notes + search_notes, searched=self.is_searched)

    def is_measured(self, model: AnyModel) -> bool:
        measured = self.measured
        return self.annotation.is_blank or (
            measured is not None and measured.is_of(self.inputs, model, self.annotation)
        )

    def read(self) -> Annotation:
        follow_volume(self.segmentation.node, self.volume)
        return self.segmentation.read()

    def write(self, annotation: Annotation) -> None:
        self.segmentation.write(annotation)
        self.annotation = annotation

    def correct(self, key: str, region: Region) -> None:
        """Change a segment's voxels, as a stroke does. The review notices at its next `refresh`."""
        annotation = self.segmentation.read()
        self.segmentation.write(annotation.changed({key: replace(annotation.outlines[key], region=region)}))

    def remove(self) -> None:
        """From the scene, with its outlines and all the volumes that were made from it."""
        if self.is_in_scene:
            roles: list[str] = []
            self.volume.GetNodeReferenceRoles(roles)
            made = [node for node in map(self.volume.GetNodeReference, roles) if node and node.IsA("vtkMRMLVolumeNode")]
            remove_nodes(
                *(node for first in (*made, self.volume) for node in phase_volumes(first)), self.segmentation.node
            )

    def key_at(self, pixel: Point, keys: Iterable[str] | None = None) -> str | None:
        """The smallest outline there, among `keys` or else among the findings."""
        keys = self.annotation.findings if keys is None else keys
        regions = {key: self.annotation.outlines[key].region for key in keys}
        around = (key for key, region in regions.items() if region.contains(pixel))
        return min(around, key=lambda key: regions[key].voxel_count, default=None)

    def key_for_stroke(self, pixel: Point, chosen: str | None) -> str | None:
        """The chosen finding, unless the stroke starts well away from it and at another, or in another image."""
        findings, spacing_mm = self.annotation.findings, self.study.image.spacing_mm

        def gap_mm(key: str) -> float:
            box = zip(pixel, reversed(findings[key].region.box), strict=True)
            gaps = [max(part.start - value, value - part.stop + 1, 0) for value, part in box]
            return float(np.linalg.norm(np.multiply(gaps, spacing_mm)))

        nearest = self.key_at(pixel) or min(findings, key=gap_mm, default=None)
        if chosen is None or chosen not in findings:
            return nearest
        is_meant = not findings[chosen].region.mask.size or gap_mm(chosen) <= STROKE_REACH_MM
        return nearest if nearest and not is_meant and gap_mm(nearest) <= STROKE_REACH_MM else chosen
