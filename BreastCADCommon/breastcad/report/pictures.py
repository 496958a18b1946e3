"""The pictures of a study and of each of its findings."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from breastcad.findings import Analysis, Finding, LabelMap, Stroke
from breastcad.image import Box, Image, Region
from breastcad.pipeline.modality import Presentation
from breastcad.report import drawing
from breastcad.report.backgrounds import Overview, close_backgrounds, to_levels, window
from breastcad.report.lettering import anatomy_of, without_lettering
from breastcad.report.palette import MARGIN_RAMP, NOT_SUSPICIOUS, SPICULE, SUSPICIOUS, Colour, segment_colour
from breastcad.report.planes import Plane, Viewport, planes_of
from breastcad.report.rows import Entry
from breastcad.report.wording import view_text

SMALLEST_FIELD_MM = 30.0
FIELD_PER_DIAMETER = 1.4
SURROUNDINGS_MM = 18.0


@dataclass(frozen=True)
class Key:
    """An item of a legend: one colour, or a ramp."""

    text: str
    colours: tuple[Colour, ...]


@dataclass(frozen=True)
class Picture:
    svg: str
    caption: str
    legend: tuple[Key, ...] = ()

    @property
    def data_uri(self) -> str:
        return drawing.data_uri(self.svg.encode(), "image/svg+xml")


def close_up(analysis: Analysis, finding: Finding, look: Presentation) -> Picture:
    """One picture of a finding, which has an outline or a click, in the plane of the slices."""
    view = _close_views(analysis.shown, finding, look)[0]
    backgrounds = close_backgrounds([view], overview_at(analysis, view.box[0].start, look), look.green)
    return _picture(view, [*backgrounds, _mark(view, finding)], _slice_title(view, "Outline"))


def overview_at(analysis: Analysis, index: int, look: Presentation) -> Overview:
    image = analysis.shown
    box, plane = (slice(index, index + 1), *_whole(image)[1:]), _planes(image, look)[0]
    return Overview.of(Viewport(image, plane, box, _longest_side_mm(image, box, plane)), analysis.breast)


def marked_image(overview: Overview, analysis: Analysis, marked: Sequence[Entry], look: Presentation) -> Picture:
    """A flat image with all of its findings outlined and tagged."""
    view, outlined = overview.view, [entry for entry in marked if entry.finding.region.voxel_count]
    marks = [_mark(view, entry.finding, 1.3) for entry in reversed(marked)]
    layers = [overview.background(look.green), *marks, _tags(view, outlined)]
    return _picture(view, layers, view_text(analysis.study) or "Overview")


def finding_pictures(
    analysis: Analysis, finding: Finding, look: Presentation, flat: Overview | None = None
) -> list[Picture]:
    """Its slice, unless that is the `flat` image shown already; its close-up in each plane; its evidence and maps."""
    if not finding.region.voxel_count and finding.click is None:
        return []
    views = _close_views(analysis.shown, finding, look)
    near, pictures = views[0], []
    overview = flat or overview_at(analysis, near.box[0].start, look)
    if not flat:
        layers = [overview.background(look.green), _mark(overview.view, finding, 1.3)]
        pictures.append(_picture(overview.view, layers, _slice_title(overview.view, "Overview")))
    if not finding.region.voxel_count:
        return pictures
    backgrounds = close_backgrounds(views, overview, look.green)
    evidence = _evidence(views, finding.evidence, overview, look)
    if len(views) == 1:
        pictures.append(_picture(near, backgrounds, "Close-up"))
    if len(views) > 1 or not evidence:
        for view, pixels in zip(views, backgrounds, strict=True):
            title = view.plane.title if len(views) > 1 else "Outline"
            pictures.append(_picture(view, [pixels, _mark(view, finding)], title))
    pictures += evidence
    if finding.attention is not None:
        keys = Key("towards benign", (NOT_SUSPICIOUS,)), Key("towards malignant", (SUSPICIOUS,))
        layers = [backgrounds[0], drawing.heat_map(near, finding.attention)]
        pictures.append(_picture(near, layers, "Where the network looked", keys))
    return [*pictures, *(_map(near, backgrounds[0], labels, finding) for labels in analysis.maps)]


def projections(analysis: Analysis, marked: Sequence[Entry], look: Presentation) -> list[Picture]:
    """A volume's maximum-intensity projections within the breast, with findings outlined and tagged."""
    image, planes = analysis.shown, _planes(analysis.shown, look)
    if len(planes) == 1:
        return []
    regions = [entry.finding.region for entry in marked]
    box, values = _whole(image), image.array
    within_breast = analysis.breast is not None and analysis.breast.voxel_count
    if analysis.breast is not None and within_breast:
        boxes = [region.padded_box(image, 12) for region in (analysis.breast, *regions)]
        box = tuple(slice(min(p.start for p in ps), max(p.stop for p in ps)) for ps in zip(*boxes, strict=True))
        inside = analysis.breast.within(box)
        for region in regions:
            inside[_shifted(region.box, box)] |= region.mask
        values = np.where(inside, image.array[box], image.array[box].min())
    flats = [plane.flatten(values) for plane in planes]
    limits, field_mm = window(flats), max(_longest_side_mm(image, box, plane) for plane in planes)
    pictures = []
    for plane, flat in zip(planes, flats, strict=True):
        view = Viewport(image, plane, box, field_mm)
        levels = to_levels(flat, limits)
        if not within_breast:
            levels = without_lettering(levels, view.size_mm, anatomy_of(levels, view.size_mm))
        layers = [drawing.pixels(view, levels, look.green)]
        layers += [drawing.outline(view, entry.finding.region, entry.colour, 1.3) for entry in reversed(marked)]
        layers.append(_tags(view, marked))
        pictures.append(
            _picture(
                view, layers, f"{plane.title} maximum intensity{f', visit {analysis.visit}' if analysis.visit else ''}"
            )
        )
    return pictures


def _picture(view: Viewport, layers: Iterable[str], caption: str, legend: tuple[Key, ...] = ()) -> Picture:
    return Picture(drawing.frame([*layers, drawing.scale_and_letters(view)]), caption, legend)


def _tags(view: Viewport, marked: Sequence[Entry]) -> str:
    return drawing.tags(view, [(entry.finding.region, entry.tag, entry.colour) for entry in marked])


def _mark(view: Viewport, finding: Finding, width: float = 1.8) -> str:
    if finding.click is not None and not finding.region.voxel_count:
        return drawing.cross(view, finding.click, segment_colour(finding))
    return drawing.outline(view, finding.region, segment_colour(finding), width)


def _close_views(image: Image, finding: Finding, look: Presentation) -> list[Viewport]:
    """At one scale, each through the slice where the finding is largest."""
    region = finding.region
    if finding.click is not None and not region.voxel_count:
        region = Region.from_mask(np.ones((1, 1, 1)), np.round(finding.click[::-1]).tolist())
    planes = _planes(image, look)
    diameter_mm = max(_longest_side_mm(image, region.box, plane) for plane in planes)
    field_mm = max(FIELD_PER_DIAMETER * diameter_mm + SURROUNDINGS_MM, SMALLEST_FIELD_MM)
    field_mm = min(field_mm, max(_longest_side_mm(image, _whole(image), plane) for plane in planes))
    around = []
    for part, length, spacing_mm in zip(region.box, image.array.shape, image.spacing_mm[::-1], strict=True):
        count = min(int(np.ceil(field_mm / spacing_mm)), length)
        start = int(np.clip((part.start + part.stop - count) // 2, 0, length - count))
        around.append(slice(start, start + count))
    views = []
    for plane in planes:
        axis = 2 - plane.normal
        areas = region.mask.sum(axis=tuple(other for other in range(3) if other != axis))
        largest = np.flatnonzero(areas == areas.max())
        index = region.corner[axis] + int(largest[len(largest) // 2])
        views.append(Viewport(image, plane, tuple(around), field_mm).at_slice(index))
    return views


def _evidence(
    views: Sequence[Viewport], strokes: Sequence[Stroke], overview: Overview, look: Presentation
) -> list[Picture]:
    """The strokes on the slice that they were found in, whichever plane that is."""
    if not strokes:
        return []
    points = np.concatenate([stroke.points for stroke in strokes])
    view = min(views, key=lambda view: np.ptp(points[:, view.plane.normal]))
    view = view.at_slice(round(np.median(points[:, view.plane.normal])))
    layers = [*close_backgrounds([view], overview, look.green), *(drawing.stroke(view, stroke) for stroke in strokes)]
    keys = {"margin": Key("blurred to sharp margin", MARGIN_RAMP), "spicule": Key("spicule", (SPICULE,))}
    legend = tuple(key for kind, key in keys.items() if any(stroke.kind == kind for stroke in strokes))
    return [_picture(view, layers, "Evidence", legend)]


def _map(view: Viewport, background: str, labels: LabelMap, finding: Finding) -> Picture:
    layers = [background, drawing.label_map(view, labels), drawing.outline(view, finding.region, (255, 255, 255), 1)]
    return _picture(view, layers, labels.title, tuple(Key(name, (labels.colours[name],)) for name in labels.classes))


def _slice_title(view: Viewport, title: str) -> str:
    return f"{title}, slice {view.box[0].start}" if view.image.size[2] > 1 else title


def _whole(image: Image) -> Box:
    return tuple(slice(0, length) for length in image.array.shape)


def _shifted(box: Box, frame: Box) -> Box:
    return tuple(slice(a.start - b.start, a.stop - b.start) for a, b in zip(box, frame, strict=True))


def _longest_side_mm(image: Image, box: Box, plane: Plane) -> float:
    return max(
        (box[2 - axis].stop - box[2 - axis].start) * image.spacing_mm[axis] for axis in (plane.across, plane.down)
    )


def _planes(image: Image, look: Presentation) -> list[Plane]:
    return [Plane()] if look.as_stored else planes_of(image)
