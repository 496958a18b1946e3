"""The curve through which a mammogram is meant to be shown. Models know mammograms as readers see them."""

import struct

import numpy as np
from pydicom import Dataset, FileMetaDataset
from pydicom.pixels.processing import apply_modality_lut, apply_voi_lut
from pydicom.uid import ExplicitVRLittleEndian

from breastcad.io.dicom.frames import Frame
from breastcad.io.dicom.mammography import is_projection, is_raw
from breastcad.io.dicom.pixels import rescale
from breastcad.io.header import DisplayCurve

_KEYWORDS = (
    *("PhotometricInterpretation", "BitsStored", "PixelRepresentation", "RescaleSlope", "RescaleIntercept"),
    *("ModalityLUTSequence", "VOILUTSequence", "VOILUTFunction", "WindowCenter", "WindowWidth"),
)
_MOST_BITS = 16


def display_curve(frame: Frame) -> DisplayCurve | None:
    """The first VOI table, or else a sigmoid window. None for a straight window, which changes no feature."""
    tags = frame.tags
    sigmoid = tags.word("VOILUTFunction") == "SIGMOID" and tags.values("WindowCenter") and tags.values("WindowWidth")
    curved = sigmoid or tags.item("VOILUTSequence").values("LUTData")
    bits = int(tags.number("BitsStored") or 0)
    if not (curved and is_projection(tags) and 0 < bits <= _MOST_BITS) or is_raw(tags):
        return None
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = frame.syntax or ExplicitVRLittleEndian
    for keyword in filter(tags.values, _KEYWORDS):
        setattr(dataset, keyword, tags.values(keyword))

    lowest = -(2 ** (bits - 1)) if tags.number("PixelRepresentation") else 0
    try:
        levels = apply_modality_lut(np.arange(lowest, lowest + 2**bits), dataset)
        with np.errstate(over="ignore"):
            shown = apply_voi_lut(np.round(levels).astype(int), dataset).astype(float)
    except (ValueError, IndexError, NotImplementedError, struct.error):  # A viewer passes over a broken curve too.
        return None
    if not np.ptp(shown):
        return None
    shown = np.round((shown - shown.min()) / np.ptp(shown) * np.iinfo(np.uint16).max).astype(np.uint16)
    # The curve takes stored values, and MONOCHROME1 is inverted after it.
    inverted = tags.word("PhotometricInterpretation") == "MONOCHROME1"
    return DisplayCurve(np.invert(shown[::-1]) if inverted else np.roll(shown, lowest), *rescale(tags))
