"""The segmentation in which a module keeps a volume's outlines, read only when a segment has changed."""

from collections.abc import Iterable
from typing import NamedTuple

from breastcad.errors import InputError
from breastcad.image import EMPTY_REGION, Point, Region
from breastcad.report.palette import UNSCORED, Colour
from breastcad_slicer.scene import Node, nodes_of_class, segments
from breastcad_slicer.scene.geometry import index_to_world, local_to_world
from breastcad_slicer.scene.loaded import study_volume_of
from breastcad_slicer.scene.volumes import voxels

AUTOMATIC_TAG = "BreastCAD.Automatic"


class _Read(NamedTuple):
    stamp: object
    region: Region
    fingerprint: str


class Outlines:
    """They stay with their volume, so choosing another image and then this one again loses nothing.

    A segment is known by its ID, here called its key.
    """

    def __init__(self, volume: Node, module_name: str) -> None:
        self.volume = volume
        self.node = _segmentation_on(volume, f"{module_name}.Outlines")
        self._read: dict[str, _Read] = {}

    @property
    def is_in_scene(self) -> bool:
        return all(node.GetScene() and node.GetScene().IsNodePresent(node) for node in (self.volume, self.node))

    @property
    def keys(self) -> list[str]:
        return segments.segment_ids(self.node)

    def segment(self, key: str) -> Node:
        return segments.get_segment(self.node, key)

    def tag(self, key: str, tag: str) -> str:
        return segments.read_tag(self.segment(key), tag)

    def region(self, key: str) -> Region:
        """The very same object for as long as its voxels stay the same, so others may cache by it."""
        return self._current(key).region

    def fingerprint(self, key: str) -> str:
        return self._current(key).fingerprint

    def is_automatic(self, key: str) -> bool:
        """Whether it is still as `write_automatic` left it."""
        return self.tag(key, AUTOMATIC_TAG) == self.fingerprint(key)

    def smallest_at(self, pixel: Point, keys: Iterable[str]) -> str | None:
        around = [key for key in keys if self.region(key).contains(pixel)]
        return min(around, key=lambda key: self.region(key).voxel_count, default=None)

    def read_other(self, segmentation: Node, segment_id: str) -> Region:
        """A segment of another segmentation, on this volume's grid."""
        source = segments.drawn_on(segmentation)
        # Our copy of an image has the original's pixels, but perhaps not its spacing.
        copied = source is not None and study_volume_of(source) is self.volume
        grid = source if copied and voxels(source).shape[:3] == voxels(self.volume).shape else self.volume
        region = segments.read_region(segmentation, segment_id, grid)
        if not region.voxel_count:
            name = segments.get_segment(segmentation, segment_id).GetName()
            raise InputError(f'The segment "{name}" is empty, or lies outside "{self.volume.GetName()}".')
        return region

    def set_visible(self, visible: bool) -> None:
        if self.node.GetDisplayNode() is not None:
            self.node.GetDisplayNode().SetVisibility(visible)

    def add(self, name: str, colour: Colour = UNSCORED) -> str:
        """An empty segment."""
        return segments.add_segment(self.node, self.volume, EMPTY_REGION, name, colour)

    def write(self, key: str, region: Region) -> None:
        fingerprint = segments.fingerprint(region)
        if fingerprint != self.fingerprint(key):
            segments.write_region(self.node, key, self.volume, region)
        self._read[key] = _Read(None, region, fingerprint)

    def write_automatic(self, key: str, region: Region) -> None:
        self.write(key, region)
        self.segment(key).SetTag(AUTOMATIC_TAG, self.fingerprint(key))

    def _current(self, key: str) -> _Read:
        known = self._read.get(key)
        if known is None or known.stamp != self._stamp(key):
            region = segments.read_region(self.node, key, self.volume)
            fingerprint = segments.fingerprint(region)
            unchanged = known.region if known and known.fingerprint == fingerprint else region
            known = self._read[key] = _Read(self._stamp(key), unchanged, fingerprint)
        return known

    def _stamp(self, key: str) -> object:
        segment = self.segment(key)
        labelmap = segment.GetRepresentation(segments.LABELMAP)
        places = (index_to_world(self.volume).tobytes(), local_to_world(self.node).tobytes())
        size = self.volume.GetImageData().GetDimensions()
        return labelmap and labelmap.GetMTime(), segment.GetLabelValue(), places, size


def _segmentation_on(volume: Node, attribute: str) -> Node:
    for node in nodes_of_class(volume.GetScene(), "vtkMRMLSegmentationNode"):
        if node.GetAttribute(attribute) and segments.drawn_on(node) is volume:
            return node
    node = segments.add_segmentation(volume, f"{volume.GetName()} outlines")
    node.SetAttribute(attribute, "1")
    return node
