"""What ITK passes over in a NIfTI file: it reads missing values and NaN as zeros, and squares up sheared axes."""

import gzip
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from breastcad.image import Array
from breastcad.io.checks import damaged, decoding, not_finite

_FLOAT_TYPES = {"16": "f4", "64": "f8"}
_HEADER_BYTES = 348
_CHUNK_BYTES = 1 << 22


def nifti_affine(fields: Mapping[str, str], itk_affine: Array) -> Array:
    if fields.get("ITK_sform_corrected") != "YES":
        return itk_affine
    affine = np.eye(4)
    affine[:3] = [fields[row].split() for row in ("srow_x", "srow_y", "srow_z")]
    affine[:2] *= -1  # From RAS.
    return affine


def require_intact_nifti(path: Path, fields: Mapping[str, str], value_count: int) -> None:
    """The file is unpacked for this only if it holds floats or its length is in doubt."""
    with decoding(path), path.open("rb") as file:
        start = int(float(fields["vox_offset"]))
        end = start + value_count * int(fields["bitpix"]) // 8
        zipped = path.suffix.lower() == ".gz"
        file.seek(-4, 2)
        whole = int.from_bytes(file.read(), "little") == end % 2**32 if zipped else file.tell() + 4 >= end
        float_type = _FLOAT_TYPES.get(fields["datatype"])
        if whole and not float_type:
            return
        file.seek(0)
        stream = gzip.GzipFile(fileobj=file) if zipped else file
        order = "<" if int.from_bytes(stream.read(4), "little") == _HEADER_BYTES else ">"
        stream.seek(start)
        while chunk := stream.read(min(_CHUNK_BYTES, end - stream.tell())):
            if float_type and not np.isfinite(np.frombuffer(chunk, order + float_type)).all():
                raise not_finite(path)
        if stream.tell() < end:
            raise damaged(path)
