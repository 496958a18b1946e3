"""The layers of a picture, as SVG: pixels from pillow, with lines and letters over them that stay sharp in print."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from io import BytesIO
from itertools import groupby

import numpy as np
from markupsafe import escape
from PIL import Image as Pillow
from PIL import ImageOps
from scipy import ndimage
from skimage.measure import find_contours

from breastcad.findings import LabelMap, Stroke
from breastcad.image import Array, Image, Point, Region
from breastcad.report.labels import spread_out
from breastcad.report.palette import NOT_SUSPICIOUS, SPICULE, SUSPICIOUS, Colour, margin_colour, to_hex
from breastcad.report.planes import FRAME, Viewport

PIXELS_PER_UNIT = 1.8
MOST_POINTS_IN_A_LINE = 400
MARGIN_SHADES = 10
TAG_SIZE = 16
HEAT_MAP_PIXELS = 64
SCALE_BARS_MM = (0.1, 0.2, 0.5, 1, 2, 5, 10, 20, 50, 100, 200)

_GREEN = {"black": (0, 0, 0), "mid": (16, 150, 36), "white": (190, 255, 170)}


def data_uri(content: bytes, media_type: str) -> str:
    return f"data:{media_type};base64,{b64encode(content).decode()}"


def frame(layers: Iterable[str]) -> str:
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {FRAME} {FRAME}" fill="none" stroke-linejoin="round"'
        ' stroke-linecap="round" font-family="sans-serif" font-size="13" text-anchor="middle">'
        f'<rect width="{FRAME}" height="{FRAME}" fill="#000"/>{"".join(layers)}</svg>'
    )


def pixels(view: Viewport, levels: Array, green: bool = False) -> str:
    """`levels` run from 0 to 255 and cover the view's box, at any resolution."""
    picture = Pillow.fromarray(levels).resize(_size_in_pixels(view), Pillow.Resampling.BICUBIC)
    return _embedded(view, ImageOps.colorize(picture, **_GREEN) if green else picture, "jpeg")  # type: ignore[arg-type]


def label_map(view: Viewport, labels: LabelMap) -> str:
    colours = np.zeros((*view.counts[::-1], 4), np.uint8)
    for name, region in labels.classes.items():
        colours[view.plane.flatten(region.within(view.box))] = (*labels.colours[name], 200)
    return _embedded(view, Pillow.fromarray(colours).resize(_size_in_pixels(view), Pillow.Resampling.NEAREST), "png")


def outline(view: Viewport, region: Region, colour: Colour, width: float = 1.4) -> str:
    """The edge of what the view's box holds of a region."""
    box = tuple(slice(max(a.start, b.start), min(a.stop, b.stop)) for a, b in zip(view.box, region.box, strict=True))
    if any(part.start >= part.stop for part in box):
        return ""
    corners = view.place([[part.start for part in box[::-1]], [part.stop - 1 for part in box[::-1]]])
    contours = find_contours(np.pad(view.plane.flatten(region.within(box)), 1), 0.5)
    step = view.extent / view.counts
    lines = [corners.min(axis=0) + (contour[:, ::-1] - 1) * step for contour in contours]
    return _shadow(lines, width) + _lines(lines, colour, width)


def stroke(view: Viewport, evidence: Stroke) -> str:
    """A spicule, as strong as it is clear, or a margin coloured by its sharpness."""
    points = view.place(evidence.points)
    if evidence.kind == "spicule":
        opacity = 0.5 + 0.5 * float(np.mean(evidence.strength))
        return f'<g opacity="{opacity:.2f}">{_lines([points], SPICULE, 1.5)}</g>'
    shades = np.round(np.clip(evidence.strength, 0, 1) * MARGIN_SHADES) / MARGIN_SHADES
    runs = ((shade, list(run)) for shade, run in groupby(range(len(points)), key=lambda index: shades[index]))
    pieces = (_lines([points[run[0] : run[-1] + 2]], margin_colour(shade), 2) for shade, run in runs)
    return _shadow([points], 2) + "".join(pieces)


def cross(view: Viewport, point: Point, colour: Colour) -> str:
    arms = np.array([[(-6, 0), (6, 0)], [(0, -6), (0, 6)]])
    return _lines(view.place(point) + arms, colour, 1.4)


def tags(view: Viewport, marks: Sequence[tuple[Region, str, Colour]]) -> str:
    """A few letters above each region or, where others stand there, near it and on a line to it."""
    if not marks:
        return ""
    corners = view.place(
        [[[part.start for part in r.box[::-1]], [part.stop for part in r.box[::-1]]] for r, *_ in marks]
    )
    tops = np.column_stack([corners[..., 0].mean(axis=1), corners[..., 1].min(axis=1)])
    sizes = np.array([(TAG_SIZE * (0.65 * len(text) + 0.3), TAG_SIZE) for _, text, _ in marks])
    wanted = tops - (0, 0.7 * TAG_SIZE)
    shapes: list[str] = []
    for (_, text, colour), top, first, (x, y) in zip(
        marks, tops, wanted, spread_out(wanted, sizes, FRAME), strict=True
    ):
        if np.hypot(*(first - (x, y))) > TAG_SIZE / 2:
            shapes.insert(0, _lines([np.array([top, (x, y)])], colour, 0.7))
        shapes.append(_text(x, y + 0.35 * TAG_SIZE, text, to_hex(colour)))
    return f'<g font-size="{TAG_SIZE}" font-weight="bold">{"".join(shapes)}</g>'


def heat_map(view: Viewport, field: Image) -> str:
    """A flat field in the image's physical space: red where it is positive, blue where negative."""
    down, across = (np.linspace(part.start, part.stop - 1, HEAT_MAP_PIXELS) for part in view.box[1:])
    points = np.stack(np.broadcast_arrays(across, down[:, None], view.box[0].start), axis=-1)
    columns, rows, _ = np.moveaxis(field.to_index(view.image.to_physical(points)), -1, 0)
    values = view.plane.flatten(ndimage.map_coordinates(field.array[0], [rows, columns], float, order=1)[None])
    opacity = 170 * np.abs(values) / (np.abs(field.array).max() or 1)
    colours = np.dstack([np.where(values[..., None] > 0, SUSPICIOUS, NOT_SUSPICIOUS), opacity])
    return _embedded(view, Pillow.fromarray(colours.astype(np.uint8)), "png")


def scale_and_letters(view: Viewport) -> str:
    """A scale bar and, where they are known, the patient's directions."""
    length_mm = max((length for length in SCALE_BARS_MM if length <= view.field_mm / 3.5), default=SCALE_BARS_MM[0])
    right, left, y = FRAME - 14, FRAME - 14 - length_mm * view.units_per_mm, FRAME - 10
    bar = [np.array([(left, y - 3), (left, y), (right, y), (right, y - 3)])]
    places = ((9, FRAME / 2 + 4), (FRAME - 9, FRAME / 2 + 4), (FRAME / 2, 15), (FRAME / 2, FRAME - 6))
    letters = [_text(*place, letter) for place, letter in zip(places, view.plane.letters(view.image), strict=False)]
    caption = _text((left + right) / 2, y - 7, f"{length_mm:g} mm")
    return "".join([_lines(bar, (0, 0, 0), 3.2), _lines(bar, (255, 255, 255), 1.4), caption, *letters])


def _size_in_pixels(view: Viewport) -> tuple[int, int]:
    width, height = np.ceil(view.extent * PIXELS_PER_UNIT)
    return int(width), int(height)


def _embedded(view: Viewport, picture: Pillow.Image, kind: str) -> str:
    file = BytesIO()
    picture.save(file, kind, quality=88)
    (width, height), (x, y) = view.extent, (FRAME - view.extent) / 2
    return (
        f'<image x="{x:.2f}" y="{y:.2f}" width="{width:.2f}" height="{height:.2f}" preserveAspectRatio="none"'
        f' href="{data_uri(file.getvalue(), f"image/{kind}")}"/>'
    )


def _lines(lines: Iterable[Array], colour: Colour, width: float) -> str:
    thinned = ([*line[: -1 : 1 + len(line) // MOST_POINTS_IN_A_LINE].tolist(), line[-1]] for line in lines)
    path = "".join("M" + " ".join(f"{x:.1f},{y:.1f}" for x, y in line) for line in thinned)
    return f'<path d="{path}" stroke="{to_hex(colour)}" stroke-width="{width}"/>'


def _shadow(lines: Iterable[Array], width: float) -> str:
    """Keeps a line visible on tissue of any brightness."""
    return f'<g opacity="0.4">{_lines(lines, (0, 0, 0), width + 1.2)}</g>'


def _text(x: float, y: float, text: str, colour: str = "#fff") -> str:
    paints = 'stroke="#000" stroke-width="2.5"', f'fill="{colour}"'  # A halo, then the letters.
    return "".join(f'<text x="{x:.1f}" y="{y:.1f}" {paint}>{escape(text)}</text>' for paint in paints)
