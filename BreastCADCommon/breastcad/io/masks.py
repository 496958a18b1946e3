"""Masks and clicks: what the user marks on a study."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from breastcad.cases import Source
from breastcad.errors import InputError
from breastcad.findings import Request
from breastcad.image import UNKNOWN_SPACING, Array, Image, Region, Study, as_point
from breastcad.imaging.identity import is_mask
from breastcad.io.atomic import AnyPath
from breastcad.io.checks import decoding
from breastcad.io.formats import files_of, is_dicom, open_each, open_images
from breastcad.io.grids import describe_grid, region_on_grid
from breastcad.io.header import SeriesChoiceError
from breastcad.io.labels import chosen_labels, flagged_tumour, largest_first, marked_parts, separate_lesions
from breastcad.io.study import read_header
from breastcad.io.volumes import VolumeFile, inspect_volume, volume_format, volume_header

_SAME_ORIGIN_MM = 0.01


def read_request(source: Source, study: Study) -> Request:
    """Each lesion of the source's mask, or else its click, or else a request to search."""
    request = Request(phases=source.phases, correct_motion=source.correct_motion)
    image = study.image
    if source.mask is not None:
        return replace(request, outlines=read_masks(source.mask, image, source.segment, source=source))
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


@dataclass(frozen=True, eq=False)
class _Marks:
    """What a mask marks, on its own grid."""

    parts: Sequence[Image]
    is_one_lesion: bool = False
    """Whether its maker means all the pieces as one, however scattered."""


def read_masks(
    path: AnyPath, image: Image, segment: str | None = None, *, source: Source | None = None
) -> tuple[Region, ...]:
    """Each lesion of a mask on the grid of `image`, the largest first. An empty mask gives one empty region.

    `segment` is a name or a number from 1 in a segmentation, and a value or several in a label map. `source` is what
    `image` was read from: if it overrides the spacing or axes, a mask on another grid is still placed by the file's
    own geometry.
    """
    path = Path(path)
    return _lesions(_read(path, segment, image), lambda part: _placed(part, path, image, source), image)


def read_mask(
    path: AnyPath, image: Image, segment: str | None = None, *, source: Source | None = None, any_label: bool = False
) -> Region:
    """Like `read_masks`, with all that the mask marks as one region. `any_label` takes labels that touch together."""
    first, *others = _read(Path(path), segment, image, any_label=any_label).parts
    whole = first.with_array(np.logical_or.reduce([first.array, *(part.array for part in others)]))
    return _placed(whole, Path(path), image, source)


def regions_of_mask(mask: Array, image: Image) -> tuple[Region, ...]:
    """Like `read_masks`, for an array of the image's shape."""
    values = Image.from_array(mask)
    if values.size != image.size:
        raise InputError(f"The mask has the shape {mask.shape}, and the image {image.array.shape}; they must match.")
    return _lesions(_marks(values, "The mask", None), lambda part: Region.from_mask(part.array), image)


def _lesions(marks: _Marks, place: Callable[[Image], Region], image: Image) -> tuple[Region, ...]:
    regions = list(map(place, marks.parts))
    if not marks.is_one_lesion:
        regions = [lesion for region in regions for lesion in separate_lesions(region, image)]
    return largest_first(regions)


def _placed(mask: Image, path: Path, image: Image, source: Source | None) -> Region:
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


def _read(path: Path, segment: str | None, image: Image, *, any_label: bool = False) -> _Marks:
    if volume_format(path) and path.is_file():
        file = inspect_volume(path)
        if "Segment0_ID" in file.fields:
            return _Marks([_uncropped(_slicer_segment(file, segment), file, image)])
    elif dicom := _dicom_segmentation(path):
        from breastcad.io.dicom.segmentation import read_segment  # Imports highdicom, which is slow.

        mask, half = read_segment(dicom, partial(_choose, path=path, segment=segment))
        tumour = flagged_tumour(mask.array)
        return _Marks([mask.with_array(mask.array >= half if tumour is None else tumour)], tumour is not None)
    mask, *others = _load(path, image)
    if others:
        raise InputError(f"The mask {path} holds {len(others) + 1} volumes; save the one that outlines the lesion.")
    if path.suffix.lower() in (".jpg", ".jpeg") and segment is None:  # Compression scatters values round the outline.
        mask = mask.with_array(mask.array > mask.array.max() / 2)
    return _marks(mask, path, segment, any_label=any_label)


def _marks(mask: Image, name: Path | str, segment: str | None, *, any_label: bool = False) -> _Marks:
    if segment is not None:
        return _Marks([mask.with_array(chosen_labels(mask.array, name, segment))])
    if (tumour := flagged_tumour(mask.array)) is not None:
        return _Marks([mask.with_array(tumour)], is_one_lesion=True)
    return _Marks([mask.with_array(part) for part in marked_parts(mask.array, name, any_label=any_label)])


def _dicom_segmentation(path: Path) -> Path | None:
    """The file, if it is one. Archives give each series a folder, so it may be alone in one."""
    file, *others = files_of(path) or [path]
    if others or file.is_dir() or not is_dicom(file):
        return None
    from breastcad.io.dicom.frames import is_segmentation

    return file if is_segmentation(file) else None


def _load(path: Path, image: Image) -> list[Image]:
    """A folder may hold other images beside the mask, as CBIS-DDSM's hold a crop of the mammogram."""
    if not path.is_dir() or image.size[2] > 1:
        with suppress(SeriesChoiceError):
            return open_images([path], None)[0].load()
    else:
        opened, _ = open_each([path], None)
        alike = [each for _, files in opened if files.size == image.size or len(opened) == 1 for each in files.load()]
        if len(masks := [each for each in alike if len(alike) == 1 or is_mask(each.array)]) == 1:
            return masks
    raise InputError(f"{path} holds no single mask of this image; give the mask's own file.")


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
