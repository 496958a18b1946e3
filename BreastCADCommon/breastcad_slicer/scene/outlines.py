"""An annotation as a segmentation. Segments and their tags hold all of it, so saving the scene saves the review."""

from urllib.parse import parse_qsl, urlencode

import slicer.util

from breastcad.errors import InputError
from breastcad.image import Region, as_point
from breastcad.report.palette import BREAST, UNSCORED
from breastcad_slicer.scene import Node, Scene, nodes_of_class, segments
from breastcad_slicer.scene.annotation import Annotation, Outline, fingerprint
from breastcad_slicer.scene.geometry import index_to_world, local_to_world
from breastcad_slicer.scene.loaded import study_volume_of
from breastcad_slicer.scene.state import decode, encode
from breastcad_slicer.scene.volumes import voxels

SEARCH_NOTES_ATTRIBUTE = "BreastCAD.SearchNotes"
OWNER_SUFFIX = ".Outlines"
"""After a module's name, the attribute that marks a segmentation as that module's."""


class OutlinesNode:
    """It stays with its volume, so choosing another image and then this one again loses nothing."""

    def __init__(self, volume: Node, module_name: str) -> None:
        self._volume = volume
        self.node = _segmentation_on(volume, module_name + OWNER_SUFFIX)
        self._known = Annotation()
        self._stamps: dict[str, object] = {}

    def read(self) -> Annotation:
        """Only the voxels of segments that have changed are read."""
        outlines, grid = {}, self._grid()
        for key in segments.segment_ids(self.node):
            known = self._known.outlines.get(key)
            region = known.region if known and self._stamps.get(key) == self._stamp(key, grid) else None
            if region is None:
                region = segments.read_region(self.node, key, self._volume)
                region = known.region if known and known.fingerprint == fingerprint(region) else region
                self._stamps[key] = self._stamp(key, grid)
            outline = _read_tags(segments.get_segment(self.node, key), key, region)
            outlines[key] = known if known and known == outline else outline
        notes = self.node.GetAttribute(SEARCH_NOTES_ATTRIBUTE)
        self._known = Annotation(outlines, decode(notes, tuple[str, ...]) if notes else None)
        return self._known

    def write(self, annotation: Annotation) -> None:
        known, grid = self.read(), self._grid()
        # One at a time, since Slicer's subject hierarchy must hear which have gone.
        for key in known.outlines.keys() - annotation.outlines.keys():
            self.node.RemoveSegment(key)
        with slicer.util.NodeModify(self.node):
            for key, outline in annotation.changes_since(known).items():
                if outline is not None:
                    self._write_segment(key, outline, known.outlines.get(key))
                    self._stamps[key] = self._stamp(key, grid)
        notes = annotation.search_notes
        self.node.SetAttribute(SEARCH_NOTES_ATTRIBUTE, None if notes is None else encode(notes))
        self._known = annotation

    def read_other(self, segmentation: Node, segment_id: str) -> Region:
        """A segment of another segmentation, on this volume's grid."""
        source, volume = segments.drawn_on(segmentation), self._volume
        # Our copy of an image has the original's pixels, but perhaps not its spacing.
        copied = source is not None and study_volume_of(source) is volume
        grid = source if copied and voxels(source).shape[:3] == voxels(volume).shape else volume
        region = segments.read_region(segmentation, segment_id, grid)
        if not region.voxel_count:
            name = segments.get_segment(segmentation, segment_id).GetName()
            raise InputError(f'The segment "{name}" is empty, or lies outside "{volume.GetName()}".')
        return region

    def _write_segment(self, key: str, outline: Outline, known: Outline | None) -> None:
        if known is None:
            colour = BREAST if outline.is_breast else UNSCORED
            segment = segments.new_segment(self.node, self._volume, outline.region, outline.name, colour)
            _write_tags(segment, outline)
            self.node.GetSegmentation().AddSegment(segment, key)
            return
        if outline.fingerprint != known.fingerprint:
            segments.write_region(self.node, key, self._volume, outline.region)
        _write_tags(segments.get_segment(self.node, key), outline)

    def _grid(self) -> object:
        size = voxels(self._volume).shape
        return index_to_world(self._volume).tobytes(), local_to_world(self.node).tobytes(), size

    def _stamp(self, key: str, grid: object) -> object:
        segment = segments.get_segment(self.node, key)
        labelmap = segment.GetRepresentation(segments.LABELMAP)
        return labelmap and labelmap.GetMTime(), segment.GetLabelValue(), grid


def show_only(scene: Scene, shown: list[Node]) -> None:
    """Of all our modules' segmentations. The user's own stay as they are."""
    for node in nodes_of_class(scene, "vtkMRMLSegmentationNode"):
        if any(name.endswith(OWNER_SUFFIX) for name in node.GetAttributeNames()) and node.GetDisplayNode():
            node.GetDisplayNode().SetVisibility(node in shown)


def _segmentation_on(volume: Node, attribute: str) -> Node:
    for node in nodes_of_class(volume.GetScene(), "vtkMRMLSegmentationNode"):
        if node.GetAttribute(attribute) and segments.drawn_on(node) is volume:
            return node
    node = segments.add_segmentation(volume, f"{volume.GetName()} outlines")
    node.SetAttribute(attribute, "1")
    return node


def _read_tags(segment: Node, key: str, region: Region) -> Outline:
    def tag(name: str) -> str:
        return segments.read_tag(segment, f"BreastCAD.{name}")

    return Outline(
        region,
        name=segment.GetName(),
        lesion_id=tag("Lesion") or key,
        paired_by_reader=bool(tag("PairedByReader")),
        automatic=tag("Automatic"),
        click=as_point([float(value) for value in tag("Click").split()]) if tag("Click") else None,
        confidence=float(tag("Confidence") or 1),
        dismissed=bool(tag("Dismissed")),
        is_breast=bool(tag("Breast")),
        remarks=dict(parse_qsl(tag("Remarks"))),
    )


def _write_tags(segment: Node, outline: Outline) -> None:
    tags = {
        "Lesion": outline.lesion_id,
        "PairedByReader": "1" * outline.paired_by_reader,
        "Automatic": outline.automatic,
        "Click": " ".join(map(str, outline.click or ())),
        "Confidence": repr(float(outline.confidence)),
        "Dismissed": "1" * outline.dismissed,
        "Breast": "1" * outline.is_breast,
        # Escaped, since a segmentation's file parts its tags by | and :.
        "Remarks": urlencode(outline.remarks),
    }
    segment.SetName(outline.name)
    for name, text in tags.items():
        if text != segments.read_tag(segment, f"BreastCAD.{name}"):
            segment.SetTag(f"BreastCAD.{name}", text) if text else segment.RemoveTag(f"BreastCAD.{name}")
