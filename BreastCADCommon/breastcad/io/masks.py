"""Masks and clicks: what the user marks on a study."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from breastcad.cases import Source
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import UNKNOWN_SPACING, Array, Image, Region, Study, as_point
from breastcad.io.checks import decoding
from breastcad.io.formats import is_dicom, open_scans
from breastcad.io.grids import describe_grid, region_on_grid
from breastcad.io.study import AnyPath, read_header
from breastcad.io.volumes import VolumeFile, inspect_volume, volume_format, volume_header

_SAME_ORIGIN_MM = 0.01


def read_request(source: Source, study: Study) -> Request:
    """The source's mask, or else its click, or else a request to search."""
    request = Request(phases=source.phases, correct_motion=source.correct_motion)
    image = study.image
    if source.mask is not None:
        return replace(request, outlines=(read_mask(source.mask, image, source.segment, source=source),))
    if source.click is None:
        return request
    name = source.images[0] if source.images else "The image"
    if len(source.click) not in (2, 3):
        raise InputError(f"A click is a column, a row and perhaps a slice, not {len(source.click)} number(s).")
    if len(source.click) == 2 and image.size[2] > 1:
        raise InputError(f"{name} has {image.size[2]} slices; give the click's slice too, as x, y, z.")
    click = as_point(source.click)
    try:
        image.require_inside(click)
    except InputError as error:
        raise InputError(f"{name}: {error}") from None
    return replace(request, clicks=(click,))


def read_mask(path: AnyPath, image: Image, segment: str | None = None, *, source: Source | None = None) -> Region:
    """The non-zero voxels of a mask, on the grid of `image`.

    `segment` is a name or a number from 1 in a segmentation, and a value in a label map. `source` is what `image` was
    read from: if it overrides the spacing or axes, a mask on another grid is still placed by the file's own geometry.
    """
    path = Path(path)
    mask = _read(path, segment, image)
    if _shares_pixels(mask, image):
        return Region.from_mask(mask.array)
    grid = _as_stored(image, mask, source)
    if mask.spacing_source != UNKNOWN_SPACING or (volume_format(path) and _has_extent_of(mask, grid)):
        region = region_on_grid(mask, grid)
        if region.mask.size or not mask.array.any():
            return region
    raise InputError(
        f"The mask {path} ({describe_grid(mask)}) does not lie on the image ({describe_grid(grid)}); "
        "give a mask that was drawn on this image."
    )


def _shares_pixels(mask: Image, image: Image) -> bool:
    """Whether the mask was drawn pixel for pixel on the image, whatever spacing or axes either was given."""
    if mask.size != image.size:
        return False
    if UNKNOWN_SPACING in (mask.spacing_source, image.spacing_source):
        return True
    if not (mask.oriented or mask.affine[:3, 3].any()):  # It was saved with no position.
        return True
    if mask.oriented and image.oriented and not np.allclose(mask.directions, image.directions, atol=1e-3):
        return False
    same_origin = np.allclose(mask.affine[:3, 3], image.affine[:3, 3], rtol=0, atol=_SAME_ORIGIN_MM)
    restated = image.spacing_source == "user" or not image.oriented or image.size[2] == 1
    return same_origin and (restated or np.allclose(mask.spacing_mm, image.spacing_mm))


def _has_extent_of(mask: Image, image: Image) -> bool:
    """Whether what looks like a placeholder spacing must be real, since it makes the mask as large as the image."""
    extents = [np.multiply(each.size, each.spacing_mm) for each in (mask, image)]
    return bool(np.all(np.abs(extents[0] - extents[1]) <= np.maximum(mask.spacing_mm, image.spacing_mm)))


def _as_stored(image: Image, mask: Image, source: Source | None) -> Image:
    """The image where its file puts it, unless the mask's voxels show that it was made after the user's override."""
    if source is None or (source.spacing_mm is None and not source.axes):
        return image
    if np.allclose(mask.affine[:3, :3], image.affine[:3, :3], atol=1e-4):
        return image
    header = read_header(source)
    stored = replace(image, affine=header.affine, spacing_source=header.spacing_source)
    if header.spacing_mm is None and not np.allclose(mask.spacing_mm, stored.spacing_mm):
        return image
    return stored


def _read(path: Path, segment: str | None, image: Image) -> Image:
    if volume_format(path) and path.is_file():
        file = inspect_volume(path)
        if "Segment0_ID" in file.fields:
            return _uncropped(_slicer_segment(file, segment), file, image)
    elif not path.is_dir() and is_dicom(path):
        from breastcad.io.dicom.segmentation import is_segmentation, read_segment  # Imports highdicom, which is slow.

        if is_segmentation(path):
            return read_segment(path, partial(_choose, path=path, segment=segment))
    mask, *others = open_scans([path], None)[0].load()
    if others:
        raise InputError(f"The mask {path} holds {len(others) + 1} volumes; save the one that outlines the lesion.")
    return mask.with_array(_inside(mask.array, path, segment))


def _inside(labels: Array, path: Path, segment: str | None) -> Array:
    if segment is not None:
        try:
            inside = labels == float(segment)
        except ValueError:
            raise InputError(
                f'{path} has values, not names; give a value in place of the segment "{segment}".'
            ) from None
        if not inside.any():
            raise InputError(f"No voxel of {path} has the value {segment}; give another segment, or none.")
        return inside
    if path.suffix.lower() in (".jpg", ".jpeg"):  # Compression scatters small values around the outline.
        return labels > labels.max() / 2
    return np.nan_to_num(labels) if labels.dtype.kind == "f" else labels


def _choose(names: Sequence[str], path: Path, segment: str | None) -> int:
    if segment is None and len(names) == 1:
        return 0
    wanted = (segment or "").strip().casefold()
    matches = [index for index, name in enumerate(names) if segment and name.strip().casefold() == wanted]
    if len(matches) == 1:
        return matches[0]
    if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    offered = ", ".join(f'{number} "{name}"' for number, name in enumerate(names, 1))
    problem = f'has no single segment "{segment}"' if segment else "holds several segments"
    raise InputError(f"{path} {problem}; choose with --segment, or a table's segment column: {offered}.")


def _slicer_segment(file: VolumeFile, segment: str | None) -> Image:
    fields = file.fields
    count = next(index for index in range(len(fields) + 1) if f"Segment{index}_ID" not in fields)
    index = _choose([fields.get(f"Segment{index}_Name", "") for index in range(count)], file.path, segment)
    with decoding(file.path):
        layer = file.read()[int(fields.get(f"Segment{index}_Layer", index))]  # Old files give each segment a layer.
        value = fields.get(f"Segment{index}_LabelValue")
        return volume_header(file).image(layer == int(value) if value else layer != 0)


def _uncropped(mask: Image, file: VolumeFile, image: Image) -> Image:
    """Slicer may save only the box around the segments. It records where that lay, and the size of its image."""
    offset = re.fullmatch(r"(-?\d+) (-?\d+) (-?\d+)", file.fields.get("Segmentation_ReferenceImageExtentOffset", ""))
    extent = "".join(f";0;{length - 1}" for length in image.size)
    if not offset or f"{extent};|" not in file.fields.get("Segmentation_ConversionParameters", ""):
        return mask
    corner = np.array(offset.groups(), dtype=int)
    affine = mask.affine.copy()
    affine[:3, 3] = mask.to_physical(-corner)
    whole = Region.from_mask(mask.array, corner[::-1].tolist()).on_grid(image)
    return replace(mask, array=whole, affine=affine)
