"""Which reader a file or folder needs."""

import os
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np

from breastcad.errors import InputError
from breastcad.image import GRID_TOLERANCE_MM, Image
from breastcad.io.checks import decoding
from breastcad.io.header import OpenedImages
from breastcad.io.pictures import PICTURE_SUFFIXES, open_picture, open_slices
from breastcad.io.storage import detached_files
from breastcad.io.volumes import open_volume, volume_format
from breastcad.threads import side_by_side


def is_dicom(path: Path) -> bool:
    """DICOM files often have no suffix, and old ones start at their first tag with no preamble."""
    with decoding(path), path.open("rb") as file:
        start = file.read(132)
    if start[128:] == b"DICM":
        return True
    return not (is_picture(path) or volume_format(path)) and (
        path.suffix.lower() in (".dcm", ".dicom", ".ima") or start[:2] in (b"\x02\x00", b"\x08\x00")
    )


def is_picture(path: Path) -> bool:
    return path.suffix.lower() in PICTURE_SUFFIXES


def in_numeric_order(paths: Sequence[Path]) -> list[Path]:
    """With 2 before 10, where a shell or a file dialog lists 10 first."""
    return sorted(paths, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path)))


def open_images(paths: Sequence[Path], series: str | None) -> list[OpenedImages]:
    """All the paths as one if they are DICOM, whose headers relate them; else each by itself."""
    _require_some(paths)
    dicom = [_dicom_files(path) for path in paths]
    if all(dicom):
        return [_open_dicom(list(zip(paths, dicom, strict=True)), series)]
    return [
        _open_dicom([(path, files)], series) if files else _open_other(path)
        for path, files in zip(paths, dicom, strict=True)
    ]


def open_each(paths: Sequence[Path], series: str | None) -> tuple[list[tuple[Path, OpenedImages]], tuple[str, ...]]:
    """Every image that may be a view of an examination, with its file, and notes on what was left out."""
    _require_some(paths)
    dicom = {path: files for path in paths if (files := _dicom_files(path))}
    views, notes = [], tuple[str, ...]()
    if dicom:
        from breastcad.io.dicom.opening import open_views

        opened, notes = open_views(list(dicom.items()), series)
        views = [(images.header.dicom_files[0][0], images) for images in opened]
    for path in dict.fromkeys(paths):
        if path not in dicom:
            files = _image_files(path) if path.is_dir() else [path]
            # A shell pattern lists the report and the thumbnails' index too.
            views += [(file, _open_other(file)) for file in files if _is_image(file) or not file.exists()]
    return views or [(paths[0], open_images(paths[:1], series)[0])], notes


def files_of(path: Path) -> list[Path]:
    """The files that reading a path may open. Those that cannot be looked into stand for themselves."""
    files = _visible_files(path) if path.is_dir() else [path]
    data = []
    for file in files:
        with suppress(InputError):
            data += detached_files(file)
    return files + data


def _require_some(paths: Sequence[Path]) -> None:
    if not paths:
        raise InputError("No image is given; name a file or a folder.")


def _is_image(path: Path) -> bool:
    return is_picture(path) or volume_format(path) is not None


def _image_files(folder: Path) -> list[Path]:
    """Those in the folder itself, or failing that in its subfolders."""
    files = [file for file in _visible_files(folder) if _is_image(file)]
    return [file for file in files if file.parent == folder] or files


def _open_dicom(inputs: Sequence[tuple[Path, Sequence[Path]]], series: str | None) -> OpenedImages:
    from breastcad.io.dicom.opening import open_dicom  # Imports pydicom, which is slow.

    return open_dicom(inputs, series)


def _dicom_files(path: Path) -> list[Path]:
    """None of a folder's, if they are strays among pictures."""
    with decoding(path):
        if not path.is_dir():
            return [path] if is_dicom(path) else []
        files = _visible_files(path)
        dicom = [file for file in files if is_dicom(file)]
        pictures = sum(is_picture(file) and file.parent == path for file in files)
        return dicom if len(dicom) >= pictures else []


def _visible_files(folder: Path, *, deep: bool = True) -> list[Path]:
    files = []
    with suppress(PermissionError), os.scandir(folder) as entries:
        for entry in sorted(entries, key=lambda entry: entry.name):
            if entry.name.startswith("."):
                continue
            if entry.is_file():
                files.append(folder / entry.name)
            elif deep and entry.is_dir(follow_symlinks=False):
                files += _visible_files(folder / entry.name)
    return files


def _open_other(path: Path) -> OpenedImages:
    if path.is_dir():
        return _open_folder(path)
    if volume_format(path):
        return open_volume(path)
    if is_picture(path):
        return open_picture(path)
    raise InputError(f"{path} is not in a known image format; give DICOM, NRRD, NIfTI, MetaImage or a picture.")


def _open_folder(folder: Path) -> OpenedImages:
    files = _visible_files(folder, deep=False)
    pictures, volumes = list(filter(is_picture, files)), list(filter(volume_format, files))
    if len(pictures) > 1:
        return open_slices(folder, pictures)
    if len(volumes) > 1:
        return _open_phases(folder, in_numeric_order(volumes))
    if not (volumes or pictures):
        raise InputError(f"{folder} holds no DICOM files and no pictures; give the folder that holds the slices.")
    return _open_other((volumes or pictures)[0])


def _open_phases(folder: Path, paths: Sequence[Path]) -> OpenedImages:
    """Volumes that lie in exactly one place in the scanner are of one examination."""
    first, *others = opened = list(map(open_volume, paths))
    if not first.header.oriented or not all(
        each.size == first.size and np.allclose(each.header.affine, first.header.affine, atol=GRID_TOLERANCE_MM)
        for each in others
    ):
        raise InputError(f"{folder} holds several images; name the file, or the file of each phase in time order.")

    def load() -> list[Image]:
        return [image for images in side_by_side(lambda each: each.load(), opened) for image in images]

    size = (*first.size[:2], first.size[2] * len(paths))
    return OpenedImages(replace(first.header, times_s=None), size, load, tuple(path.name for path in paths))
