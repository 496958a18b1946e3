"""NRRD, NIfTI and MetaImage files of two to four axes, and when their geometry can be believed."""

import math
from collections.abc import Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from breastcad.errors import InputError
from breastcad.image import UNKNOWN_SPACING, Array, Image, Side
from breastcad.io.checks import decoding, require_within_limits
from breastcad.io.header import FileHeader, OpenedImages, since_first, times_from_labels
from breastcad.io.itk import itk_reader, read_array
from breastcad.io.nifti import nifti_affine, require_intact_nifti
from breastcad.io.pictures import are_colours, to_grey
from breastcad.io.storage import require_checksums

VOLUME_FORMATS = {
    ".nrrd": "NRRD",
    ".nhdr": "NRRD",
    ".nii": "NIfTI",
    ".nii.gz": "NIfTI",
    ".mha": "MetaImage",
    ".mhd": "MetaImage",
}
_IMAGE_IO = {"NRRD": "NrrdImageIO", "NIfTI": "NiftiImageIO", "MetaImage": "MetaImageIO"}

PLAUSIBLE_SPACING_MM = (0.005, 50.0)
_SCREEN_PIXELS_MM = (25.4 / 72, 25.4 / 96)
_NIFTI_TIME_UNITS = 0b11000
_SIDES: dict[str, Side] = {"L": "L", "R": "R"}


@dataclass(frozen=True, eq=False)
class VolumeFile:
    path: Path
    format: str
    size: tuple[int, int, int]
    layers: int
    """The length of the axis that is not spatial: phases, colours or layers of segments."""
    interleaved: bool
    affine: Array
    layer_spacing: float
    fields: Mapping[str, str]

    def read(self) -> Array:
        """The values as `[layer, z, y, x]`."""
        if self.format == "NIfTI":
            require_intact_nifti(self.path, self.fields, math.prod(self.size) * self.layers)
        with ThreadPoolExecutor(1) as pool:  # Both unpack the whole file, so they do it side by side.
            checked = pool.submit(require_checksums, self.path)
            array = read_array(self.path, _IMAGE_IO[self.format])
        checked.result()
        shape = self.size[::-1]
        return np.moveaxis(array.reshape(*shape, -1), -1, 0) if self.interleaved else array.reshape(-1, *shape)


def volume_format(path: Path) -> str | None:
    return next((name for suffix, name in VOLUME_FORMATS.items() if path.name.lower().endswith(suffix)), None)


def inspect_volume(path: Path) -> VolumeFile:
    import SimpleITK as sitk

    name = volume_format(path) or "NRRD"
    with itk_reader(path, _IMAGE_IO[name]) as reader:
        reader.ReadImageInformation()
        fields = {key: reader.GetMetaData(key) for key in reader.GetMetaDataKeys()}
    if reader.GetPixelID() in (sitk.sitkComplexFloat32, sitk.sitkComplexFloat64):
        raise InputError(f"{path} holds complex numbers; export the magnitude image.")
    columns, rows, slices, *more = [int(length) for length in reader.GetSize()] + [1, 1, 1]
    components = reader.GetNumberOfComponents()
    layers = math.prod(more) * components
    require_within_limits(path, columns, rows, slices * layers)
    if layers != max(*more, components):
        raise InputError(f"{path} has more than four axes; save three of space and at most one of time.")
    layer_spacing = (*reader.GetSpacing(), 0.0, 0.0, 0.0)[3]
    affine = nifti_affine(fields, _affine(reader)) if name == "NIfTI" else _affine(reader)
    return VolumeFile(path, name, (columns, rows, slices), layers, components > 1, affine, layer_spacing, fields)


def open_volume(path: Path) -> OpenedImages:
    file = inspect_volume(path)
    header = volume_header(file)

    def load() -> list[Image]:
        layers = file.read()
        with decoding(path):
            if file.interleaved and layers.dtype == np.uint8 and are_colours(layers):
                return [header.image(to_grey(np.moveaxis(layers, 0, -1)))]
            return [header.image(np.ascontiguousarray(layer)) for layer in layers]

    return OpenedImages(header, (*file.size[:2], file.size[2] * file.layers), load)


def volume_header(file: VolumeFile) -> FileHeader:
    """Every such file has a spacing and directions, since writers fill in 1 mm and the identity when they know none.

    A scanner never puts the first voxel at exactly (0, 0, 0). So a file that does, along the plain axes, has no known
    orientation, and its spacing counts only if somebody has set it: not if it is 1 mm or a screen's pixel.
    """
    fields = file.fields
    spacing = np.linalg.norm(file.affine[:3, :3], axis=0)
    unplaced = not file.affine[:3, 3].any() and np.allclose(np.abs(file.affine[:3, :3]), np.diag(spacing))
    used = spacing if file.size[2] > 1 else spacing[:2]
    filled_in = np.all(used == 1) or any(np.allclose(spacing[:2], pixel, rtol=1e-3) for pixel in _SCREEN_PIXELS_MM)
    plausible = np.all((used >= PLAUSIBLE_SPACING_MM[0]) & (used <= PLAUSIBLE_SPACING_MM[1]))
    header = FileHeader(
        affine=file.affine,
        spacing_source=f"{file.format} header" if plausible and not (unplaced and filled_in) else UNKNOWN_SPACING,
        oriented=not unplaced and _names_patient_axes(file),
        times_s=_times_s(file),
    )
    if "BreastCAD_oriented" not in fields:
        return header
    return replace(  # What `write_image` recorded needs no guessing.
        header,
        spacing_source="NRRD header" if fields.get("BreastCAD_spacing_known") == "true" else UNKNOWN_SPACING,
        oriented=fields["BreastCAD_oriented"] == "true",
        side=_SIDES.get(fields.get("BreastCAD_side", "")),
        view=fields.get("BreastCAD_view"),
        timed_from_injection=header.times_s is not None and fields.get("BreastCAD_timed_from_injection") == "true",
    )


def _affine(reader: Any) -> Array:
    axes = reader.GetDimension()
    spatial = min(axes, 3)
    affine = np.eye(4)
    steps = np.reshape(reader.GetDirection(), (axes, axes)) * reader.GetSpacing()
    affine[:spatial, :spatial] = steps[:spatial, :spatial]
    affine[:spatial, 3] = reader.GetOrigin()[:spatial]
    return affine


def _names_patient_axes(file: VolumeFile) -> bool:
    if file.format == "NIfTI":
        return file.fields.get("qform_code", "0") != "0" or file.fields.get("sform_code", "0") != "0"
    # NRRD has no name for the space of four axes that ITK writes, and MetaImage has none at all.
    return file.format == "MetaImage" or file.layers > 1 or "superior" in file.fields.get("NRRD_space", "")


def _times_s(file: VolumeFile) -> tuple[float, ...] | None:
    fields = file.fields
    with decoding(file.path):
        if "BreastCAD_times_s" in fields:
            times = tuple(map(float, fields["BreastCAD_times_s"].split())) or None
        elif "MultiVolume.FrameLabels" in fields:
            unit = fields.get("MultiVolume.FrameIdentifyingDICOMTagUnits", "")
            times = times_from_labels(fields["MultiVolume.FrameLabels"], unit)
        elif int(fields.get("xyzt_units", 0)) & _NIFTI_TIME_UNITS:
            times = since_first([file.layer_spacing * phase for phase in range(file.layers)])
        else:
            times = None
    return times if times and len(times) == file.layers else None
