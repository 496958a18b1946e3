"""PNG, JPEG, TIFF, BMP and PGM pictures, alone or as the slices of a stack. None has a spacing: a dpi is not one."""

import math
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path
from typing import Any

import numpy as np

from breastcad.errors import InputError
from breastcad.image import Array, Image
from breastcad.io.checks import MAX_SLICE_PIXELS, decoding, require_within_limits
from breastcad.io.header import FileHeader, OpenedImages
from breastcad.io.itk import read_array

PICTURE_SUFFIXES = (".png", ".jpg", ".jpeg", ".tif", ".tiff", ".bmp", ".pgm", ".ppm", ".pnm", ".jp2", ".gif", ".webp")

_TIFF_SUBFILE_TYPE, _TIFF_PHOTOMETRIC = 254, 262
_SAMPLES = 10_000


def to_grey(colours: Array) -> Array:
    """The grey original of pixels whose last axis is grey and alpha, RGB or RGBA.

    The brightest channel restores both grey saved as RGB and a green export, which luminance would scale and round.
    """
    channels = colours.shape[-1]
    grey = colours[..., 0].copy()
    for channel in range(1, 3 if channels >= 3 else 1):
        np.maximum(grey, colours[..., channel], out=grey)
    if channels in (2, 4) and colours[..., -1].any():
        grey[colours[..., -1] == 0] = 0
    if grey.min() == grey.max():  # A mask may be drawn in colour on white, or in the alpha channel alone.
        return max((colours[..., channel] for channel in range(channels)), key=np.ptp).copy()
    return grey


def is_false_colour(colours: Array) -> bool:
    """Whether much of a picture has colours that are not shades of one, so that no grey original can be restored."""
    step = max(round(math.sqrt(colours[..., 0].size / _SAMPLES)), 1)
    sample = colours[::step, ::step, :3].reshape(-1, 3).astype(np.float32)
    brightest = sample.max(axis=1, keepdims=True)
    tints = (sample / np.maximum(brightest, 1))[brightest[:, 0] >= 0.25 * brightest.max()]
    return bool(np.sum(np.abs(tints - np.median(tints, axis=0)).max(axis=1) > 0.4) > 0.1 * len(sample))


def are_colours(layers: Array) -> bool:
    """Files mark RGB and three images alike. In grey or green, each colour is empty or equal to the brightest."""
    if len(layers) not in (3, 4):
        return False
    brightest = layers[:3].max(axis=0)
    return all(not layer.any() or np.array_equal(layer, brightest) for layer in layers[:3])


def open_picture(path: Path) -> OpenedImages:
    """One picture, or the pages of a TIFF as slices."""
    planes = _scientific_tiff(path)
    if planes is None:
        return _open_pages(path)
    array = to_grey(np.moveaxis(planes, 0, -1))[np.newaxis] if are_colours(planes) else planes
    header = FileHeader(notes=(f"Read the TIFF's {len(array)} planes as slices.",) if len(array) > 1 else ())
    return OpenedImages(header, (array.shape[2], array.shape[1], len(array)), lambda: [header.image(array)])


def _scientific_tiff(path: Path) -> Array | None:
    """The planes of what tifffile writes and Pillow misreads: doubles, or three or four slices tagged as colours."""
    if path.suffix.lower() not in (".tif", ".tiff"):
        return None
    import tifffile

    with decoding(path), path.open("rb") as file, tifffile.TiffFile(file) as tiff:
        page, count = tiff.pages.first, len(tiff.pages)
        is_planar = page.axes == "SYX" and page.samplesperpixel >= 3 and count == 1
        if not (is_planar or (page.axes == "YX" and page.dtype == np.float64)):
            return None
        require_within_limits(path, page.imagewidth, page.imagelength, page.samplesperpixel * count)
        known = page.compression in tifffile.TIFF.DECOMPRESSORS
        return tiff.asarray(key=slice(None)).reshape(-1, page.imagelength, page.imagewidth) if known else None


def _open_pages(path: Path) -> OpenedImages:
    with _opened(path) as picture:
        pages = _pages(picture, path)
        columns, rows = picture.size
    require_within_limits(path, columns, rows, len(pages))

    def load() -> list[Image]:
        with _opened(path) as picture:
            picture.verify()  # A PNG's checksums, which decoding passes over.
        with _opened(path) as picture:
            return [FileHeader().image(stack((_grey_page(picture, page, path) for page in pages), len(pages)))]

    return OpenedImages(FileHeader(), (columns, rows, len(pages)), load)


def open_slices(folder: Path, paths: Sequence[Path]) -> OpenedImages:
    """The numbered pictures in a folder as one stack. Pictures that are named otherwise are left out."""
    numbered = _numbered(folder, paths)
    opened = {path: _open_pages(path) for path in numbered.values()}
    size = Counter(picture.size for picture in opened.values()).most_common(1)[0][0]
    for path, picture in opened.items():
        if picture.size != size or size[2] > 1:
            found = " x ".join(map(str, picture.size))
            raise InputError(f"{path} is {found} pixels, not a slice of {size[0]} x {size[1]}; move it elsewhere.")
    require_within_limits(folder, size[0], size[1], len(opened))
    _require_no_gap(folder, numbered)
    strays = len(paths) - len(opened)
    header = FileHeader(notes=(f"Left out {strays} picture(s) not named like the slices.",) if strays else ())

    def load() -> list[Image]:
        with decoding(folder):
            return [header.image(stack((picture.load()[0].array[0] for picture in opened.values()), len(opened)))]

    return OpenedImages(header, (size[0], size[1], len(opened)), load)


def stack(slices: Iterator[Array], count: int) -> Array:
    """Like `numpy.stack`, without holding all the slices twice."""
    first = next(slices)
    volume = first[np.newaxis] if count == 1 else np.empty((count, *first.shape), first.dtype)
    volume[0] = first
    for index, values in enumerate(slices, 1):
        if not np.can_cast(values.dtype, volume.dtype):
            volume = volume.astype(np.result_type(volume, values))
        volume[index] = values
    return volume


def _numbered(folder: Path, paths: Sequence[Path]) -> dict[int, Path]:
    """The largest family of names that differ only in their numbers, by slice number in ascending order."""
    families: dict[str, list[Path]] = {}
    for path in paths:
        families.setdefault(re.sub(r"\d+", "#", path.name.lower()), []).append(path)
    family, *others = sorted(families.values(), key=len, reverse=True)
    numbers = [[int(digits) for digits in re.findall(r"\d+", path.stem)] for path in family]
    varying = [column for column in zip(*numbers, strict=True) if len(set(column)) > 1]
    if others and len(others[0]) == len(family):
        raise InputError(
            f"{folder} holds pictures named like {family[0].name} and like {others[0][0].name}; "
            "give one file, or a folder with one set of numbered slices."
        )
    for column in varying:
        if len(set(column)) == len(family):
            return dict(sorted(zip(column, family, strict=True)))
    raise InputError(f"The pictures in {folder} repeat slice numbers; keep one set of numbered slices in a folder.")


def _require_no_gap(folder: Path, numbered: dict[int, Path]) -> None:
    step = min(after - before for before, after in pairwise(numbered))
    for before, after in pairwise(numbered):
        if after - before > step:
            raise InputError(
                f"{folder} has a gap between the slices {numbered[before].name} and {numbered[after].name}; "
                "add what is missing, or number the slices evenly."
            )


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    import PIL.Image

    with decoding(path):
        try:
            with PIL.Image.open(path) as picture:
                yield picture
        except PIL.Image.DecompressionBombError:
            raise InputError(
                f"{path} claims more than the limit of {MAX_SLICE_PIXELS:,} pixels in a slice; "
                "crop it, or export it again if it is damaged."
            ) from None


def _pages(picture: Any, path: Path) -> list[int]:
    """The pages that are slices, which leaves out a TIFF's thumbnails and a JPEG's previews."""
    pages, size = [0], picture.size
    for page in range(1, 1 if picture.format == "MPO" else getattr(picture, "n_frames", 1)):
        picture.seek(page)
        if picture.size == size:
            pages.append(page)
        elif not getattr(picture, "tag_v2", {}).get(_TIFF_SUBFILE_TYPE, 0) & 1:
            raise InputError(f"Page {page + 1} of {path} differs in size from the first; save only the slices.")
    picture.seek(0)
    return pages


def _grey_page(picture: Any, page: int, path: Path) -> Array:
    picture.seek(page)
    tile = picture.tile[0] if picture.tile else None
    if tile and picture.mode in ("RGB", "RGBA") and ";16" in str(tile.args):  # Pillow would keep 8 of the 16 bits.
        colours = read_array(path)
        return to_grey(colours[page] if colours.ndim == 4 else colours)
    if tile and tile.codec_name == "ppm" and picture.mode == "I":  # Pillow would stretch 12 bits to 16, and slowly.
        picture.tile = [tile._replace(codec_name="raw", args="I;16B")]
    if picture.mode not in ("L", "LA", "RGB", "RGBA", "I", "F") and not picture.mode.startswith("I;16"):
        picture = picture.convert("RGB")
    values = np.asarray(picture)
    if picture.mode.startswith("RGB") and is_false_colour(values):
        raise InputError(f"{path} is a photograph or is in false colour; give the image in its own grey levels.")
    if values.ndim == 3:
        return to_grey(values)
    if picture.mode.startswith("I;16") and getattr(picture, "tag_v2", {}).get(_TIFF_PHOTOMETRIC) == 0:
        return np.invert(values)  # "White is zero", which Pillow undoes only at 8 bits.
    return values.astype(values.dtype.newbyteorder("="))
