"""The curve through which a mammogram is meant to be shown. Models know mammograms as readers see them."""

import struct
from collections.abc import Sequence

import numpy as np
from pydicom import Dataset, FileMetaDataset
from pydicom.pixels.processing import apply_modality_lut, apply_voi_lut
from pydicom.uid import ExplicitVRLittleEndian

from breastcad.image import Array
from breastcad.io.dicom.frames import Frame
from breastcad.io.dicom.mammography import could_be_mammogram, is_raw
from breastcad.io.dicom.pixels import rescale
from breastcad.io.header import DisplayCurve

_KEYWORDS = (
    *("PhotometricInterpretation", "BitsStored", "PixelRepresentation", "RescaleSlope", "RescaleIntercept"),
    *("ModalityLUTSequence", "VOILUTSequence"),
)
_SIGMOID = ("VOILUTFunction", "WindowCenter", "WindowWidth")
_MOST_BITS = 16


def display_curve(frame: Frame) -> DisplayCurve | None:
    """Its lookup tables or a sigmoid window, with padding as dark as air. A straight window changes no feature."""
    tags = frame.tags
    bits = int(tags.number("BitsStored") or 0)
    if not (could_be_mammogram(tags) and 0 < bits <= _MOST_BITS) or is_raw(tags):
        return None
    stored = np.arange(2**bits) - (2 ** (bits - 1) if tags.number("PixelRepresentation") else 0)
    inverted = tags.word("PhotometricInterpretation") == "MONOCHROME1"
    ends = [end for name in ("PixelPaddingValue", "PixelPaddingRangeLimit") if (end := tags.number(name)) is not None]
    padding = (stored >= min(ends, default=np.inf)) & (stored <= max(ends, default=-np.inf))
    has_white_padding = padding[0 if inverted else -1]
    sigmoid = tags.word("VOILUTFunction") == "SIGMOID" and all(map(tags.values, _SIGMOID))
    tabled = any(tags.item(f"{kind}LUTSequence").values("LUTData") for kind in ("Modality", "VOI"))
    if not (sigmoid or tabled or has_white_padding):
        return None
    shown = _looked_up(stored, frame, _KEYWORDS + _SIGMOID if sigmoid else _KEYWORDS)
    if shown is None:
        return None
    # The curve takes stored values, and MONOCHROME1 is inverted after it.
    shown = np.where(padding, 0, np.invert(shown) if inverted else shown)
    return DisplayCurve(shown[::-1] if inverted else np.roll(shown, stored[0]), *rescale(tags))


def _looked_up(stored: Array, frame: Frame, keywords: Sequence[str]) -> Array | None:
    """Stretched over 16 bits. None for a broken curve, which a viewer passes over too."""
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = frame.syntax or ExplicitVRLittleEndian
    for keyword in filter(frame.tags.values, keywords):
        setattr(dataset, keyword, frame.tags.values(keyword))
    try:
        with np.errstate(over="ignore"):
            shown = apply_voi_lut(np.round(apply_modality_lut(stored, dataset)).astype(int), dataset).astype(float)
    except (ValueError, IndexError, NotImplementedError, struct.error):
        return None
    if not np.ptp(shown):
        return None
    return np.round((shown - shown.min()) / np.ptp(shown) * np.iinfo(np.uint16).max).astype(np.uint16)
