"""Whether an image is what it is given as. Headers suggest, and the pixels confirm."""

import re
from collections.abc import Collection

import numpy as np

from breastcad.errors import InputError
from breastcad.image import Array, Image, Mask, Study

BODY_LEVEL = 0.07
"""Of the way from the air to the brightest tissue."""

_MODALITY_NAMES = {
    "MG": "a mammogram",
    "MR": "an MRI",
    "CT": "a CT scan",
    "US": "an ultrasound image",
    "PT": "a PET scan",
    "NM": "a nuclear medicine image",
    **dict.fromkeys(("DX", "CR", "RG", "XA", "RF"), "an X-ray image"),
}
_OTHER_ORGANS = (
    r"HEAD\w*|BRAIN|SKULL|ORBIT|NECK|\w*SPINE|HEART|LUNG|ABDOMEN\w*|LIVER|KIDNEY|PANCREAS|PELVIS|PROSTATE|UTERUS|"
    r"RECTUM|HIP|KNEE|ANKLE|FOOT|LEG|SHOULDER|ELBOW|WRIST|HAND|ARM|EXTREMITY"
)
_SAMPLES = 100_000
_MOST_LABELS = 8


def require_modality(study: Study, wanted: str, codes: Collection[str]) -> None:
    """Refuse another modality than `codes`, by its header or by CT's units. `wanted` reads like "a mammogram"."""
    found = _MODALITY_NAMES.get(study.modality) if study.modality not in codes else None
    if found is None and _is_in_hounsfield_units(study.image.array):
        found = _MODALITY_NAMES["CT"]
    if found:
        raise InputError(f"The image is {found}, not {wanted}; check the file, and the command or module.")
    if len(study.phases) == 1 and is_mask(study.image.array):
        raise InputError(f"The image is a mask, not {wanted}; give the image that it was drawn on, and it as the mask.")


def names_other_organ(study: Study) -> bool:
    return re.fullmatch(_OTHER_ORGANS, study.body_part) is not None


def other_organ(study: Study) -> InputError:
    return InputError(f"The image's header says that it shows the {study.body_part.lower()}; give one of the breast.")


def is_mask(array: Array) -> bool:
    """Whether the values are a few labels on 0, or one label that compression or smoothing has blurred."""
    values = sample(array)
    levels = np.unique(values)
    if len(levels) <= _MOST_LABELS:
        return bool(0 in levels and len(np.unique(array[array != 0])) <= _MOST_LABELS)
    if levels[0] != 0 or np.median(values) != 0:
        return False
    label = np.percentile(values[values > 0], 90)  # Not the highest: lettering can be far brighter than any tissue.
    marked = values[values > 0.1 * label]
    return bool(np.mean(marked > 0.92 * label) > 0.85 and np.median(marked) > 0.99 * label)


def inverted(image: Image) -> Image:
    """The negative, over the same range of grey levels."""
    array = image.array
    return image.with_array(array.min() + (array.max() - array))


def block_means(image: Image, size_mm: float) -> Image:
    """A quick, coarse copy. Each voxel is the mean of two samples along each axis, which calms the noise."""
    lengths = np.array(image.array.shape)
    steps = np.clip(np.round(size_mm / 2 / np.array(image.spacing_mm[::-1])), 1, None).astype(int)
    steps = np.minimum(steps, np.maximum(lengths // 2, 1))
    values = image.array[:: steps[0], :: steps[1], :: steps[2]].astype(np.float32)
    for axis in np.flatnonzero(lengths > 1):
        along = np.moveaxis(values, axis, 0)
        values = np.moveaxis((along[:-1:2] + along[1::2]) / 2, 0, axis)
    affine = image.affine @ np.diag([*(2 * steps[::-1]), 1])
    return Image(values, affine, image.spacing_source, image.oriented)


def body_mask(values: Array, level: float = BODY_LEVEL) -> Mask:
    """What stands clear of the air in `block_means`, dim tissue far from a coil included."""
    air, bright = np.percentile(values, (5, 99))
    return values > air + level * (bright - air)


def _is_in_hounsfield_units(array: Array) -> bool:
    """Air at -1000, and soft tissue about 0."""
    values = sample(array)
    air, tissue = np.mean((values > -1050) & (values < -950)), np.mean((values > -150) & (values < 100))
    between = np.mean((values > -600) & (values < -200))
    return bool(air > 0.05 and tissue > max(0.05, 2 * between))


def sample(array: Array) -> Array:
    """Evenly spaced voxels, enough to give a histogram."""
    step = max(round((array.size / _SAMPLES) ** (1 / max(sum(length > 1 for length in array.shape), 1))), 1)
    return array[::step, ::step, ::step].ravel()
