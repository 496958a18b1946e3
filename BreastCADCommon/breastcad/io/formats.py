"""Which reader a file or folder needs."""

from collections.abc import Sequence
from pathlib import Path

from breastcad.errors import InputError
from breastcad.io.checks import decoding
from breastcad.io.header import Scan
from breastcad.io.pictures import PICTURE_SUFFIXES, open_picture, open_slices
from breastcad.io.volumes import open_volume, volume_format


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


def open_scans(paths: Sequence[Path], series: str | None) -> list[Scan]:
    """One scan of all the paths if they are DICOM, whose headers relate them; else a scan of each."""
    if not paths:
        raise InputError("No image is given; name a file or a folder.")
    dicom = [_dicom_files(path) for path in paths]
    if all(dicom):
        return [_open_dicom(list(zip(paths, dicom, strict=True)), series)]
    return [
        _open_dicom([(path, files)], series) if files else _open_other(path)
        for path, files in zip(paths, dicom, strict=True)
    ]


def _open_dicom(inputs: Sequence[tuple[Path, Sequence[Path]]], series: str | None) -> Scan:
    from breastcad.io.dicom.scan import open_dicom  # Imports pydicom, which is slow.

    return open_dicom(inputs, series)


def _dicom_files(path: Path) -> list[Path]:
    """None of a folder's, if they are strays among pictures."""
    with decoding(path):
        if not path.is_dir():
            return [path] if is_dicom(path) else []
        files = _visible_files(path, "**/*")
        dicom = [file for file in files if is_dicom(file)]
        return dicom if len(dicom) >= sum(is_picture(file) and file.parent == path for file in files) else []


def _visible_files(folder: Path, pattern: str) -> list[Path]:
    return sorted(
        path
        for path in folder.glob(pattern)
        if path.is_file() and not any(part.startswith(".") for part in path.relative_to(folder).parts)
    )


def _open_other(path: Path) -> Scan:
    if path.is_dir():
        return _open_folder(path)
    if volume_format(path):
        return open_volume(path)
    if is_picture(path):
        return open_picture(path)
    raise InputError(f"{path} is not in a known image format; give DICOM, NRRD, NIfTI, MetaImage or a picture.")


def _open_folder(folder: Path) -> Scan:
    files = _visible_files(folder, "*")
    pictures = [path for path in files if is_picture(path)]
    if len(pictures) > 1:
        return open_slices(folder, pictures)
    images = pictures + [path for path in files if volume_format(path)]
    if len(images) == 1:
        return _open_other(images[0])
    if images:
        raise InputError(f"{folder} holds several images; name the file, or the file of each phase in time order.")
    raise InputError(f"{folder} holds no DICOM files and no pictures; give the folder that holds the slices.")
