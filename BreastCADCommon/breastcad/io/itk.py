"""Reading with SimpleITK: any path, and no copy of the pixels."""

import os
import shutil
import sys
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from breastcad.image import Array
from breastcad.io.checks import decoding
from breastcad.io.storage import detached_files

PATH_ENCODING = "ascii" if sys.platform == "win32" else "utf-8"
"""ITK can open the paths that this encodes."""


class _Pixels:
    """Lends an image's memory to numpy, and keeps the image alive for as long as an array uses it."""

    def __init__(self, image: Any) -> None:
        import SimpleITK as sitk

        self._image = image
        interface = sitk.GetArrayViewFromImage(image).__array_interface__
        self.__array_interface__ = {**interface, "data": (interface["data"][0], False)}


class _Silence:
    """ITK's warnings have one switch for all threads, so the last reader to finish puts it back."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._settings: list[bool] = []

    def __enter__(self) -> None:
        import SimpleITK as sitk

        with self._lock:
            self._settings.append(sitk.ProcessObject.GetGlobalWarningDisplay())
            sitk.ProcessObject.SetGlobalWarningDisplay(False)

    def __exit__(self, *exception: object) -> None:
        import SimpleITK as sitk

        with self._lock:
            sitk.ProcessObject.SetGlobalWarningDisplay(self._settings.pop())


_SILENCE = _Silence()


@contextmanager
def itk_reader(path: Path, image_io: str = "") -> Iterator[Any]:
    """An `ImageFileReader` that is set to `path`. Its failures become `InputError`."""
    import SimpleITK as sitk

    # Otherwise ITK refuses a NIfTI file whose axes are not quite at right angles.
    os.environ.setdefault("ITK_NIFTI_SFORM_PERMISSIVE", "1")
    with _SILENCE, decoding(path), _plain_path(path) as plain:
        reader = sitk.ImageFileReader()
        reader.SetImageIO(image_io)
        reader.SetFileName(str(plain))
        yield reader


def read_array(path: Path, image_io: str = "") -> Array:
    with itk_reader(path, image_io) as reader:
        return np.asarray(_Pixels(reader.Execute()))


@contextmanager
def _plain_path(path: Path) -> Iterator[Path]:
    """`path`, or a temporary link to it under a name that ITK can open.

    Asked for "a.nii.gz", ITK takes the pixels of an "a.nii" beside it. So that one needs a folder of its own too.
    """
    has_namesake = path.suffix.lower() == ".gz" and path.with_suffix("").exists()
    if _is_plain(str(path)) and not has_namesake:
        yield path
        return
    with tempfile.TemporaryDirectory(dir=_plain_temporary_folder()) as folder:
        name = path.name.encode(PATH_ENCODING, "replace").decode().replace("?", "_")
        _link(path, Path(folder, name))
        for data in detached_files(path):
            if data.parent == path.parent:
                _link(data, Path(folder, data.name))
        yield Path(folder, name)


def _is_plain(text: str) -> bool:
    return text.encode(PATH_ENCODING, "replace").decode() == text


def _plain_temporary_folder() -> str:
    """The user's own lies under their name on Windows, so it may be no better than the path in hand."""
    folder = tempfile.gettempdir()
    return folder if _is_plain(folder) else os.environ.get("PROGRAMDATA", folder)


def _link(path: Path, link: Path) -> None:
    try:
        link.hardlink_to(path.resolve())
    except OSError:  # It is on another drive.
        shutil.copyfile(path, link)
