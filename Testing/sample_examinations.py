"""Examinations as scanners and archives write them, whose headers or file order mislead until the pixels are asked.

Each table maps a name to a `Row`. Its `write` takes an empty folder and the clean images, and returns what to open.
"""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
import pydicom
import SimpleITK as sitk
import tifffile
from pydicom import uid
from scipy import ndimage

from breastcad.image import Image
from breastcad.mammo.phantom import PhantomMass, phantom_view
from breastcad.mri.phantom import make_phantom
from breastcad.mri.phases import choose_phases
from sample_dicom import (
    add_private,
    clock,
    item,
    mammogram,
    mr_series,
    private_tomosynthesis,
    tomosynthesis,
    write_dicom,
)
from sample_files import itk_image, picture, save
from sample_organs import abdomen_mri, chest_x_ray, head_mri, in_hounsfield_units


class Row(NamedTuple):
    write: Callable
    says: str = ""
    """Words of its note or its refusal."""


@cache
def clean_dce():
    """Few slices, since each is a file."""
    phantom = make_phantom(spacing_mm=(3, 3, 8), field_mm=(320, 240, 80), noise=12)
    return [_stored(phase, phase.array) for phase in phantom.study.phases]


@cache
def clean_view():
    """A whole view in 8 bits, and a map that is 1 in its larger mass and 2 in the other."""
    masses = PhantomMass((48, 62), 18, True), PhantomMass((42, 118), 13, False)
    image = phantom_view("L", "MLO", masses).study.image
    image = image.with_array(image.array.astype(int) >> 4)
    _, y, x = np.indices(image.array.shape) * image.spacing_mm[0]
    inside = [np.hypot(x - mass.centre_mm[0], y - mass.centre_mm[1]) < mass.diameter_mm / 2 for mass in masses]
    return image, np.select(inside, [1, 2]).astype(np.uint8)


def assert_is_the_clean_study(study, row):
    chosen, clean = choose_phases(study), clean_dce()
    gain = study.phases[chosen.pre].array.mean() / clean[0].array.mean()
    for index, expected in zip((chosen.pre, chosen.early, chosen.late), clean, strict=True):
        assert np.abs(study.phases[index].array / gain - expected.array).mean() < 0.5
    assert (row.says in " ".join(study.notes), bool(study.notes), study.grey_scale_problem) == (
        True,
        bool(row.says),
        "",
    )


def assert_is_the_clean_view(study, row):
    clean, _ = clean_view()
    assert np.corrcoef(study.image.array[0].ravel(), clean.array.ravel())[0, 1] > 0.9999
    assert np.allclose(study.image.spacing_mm[:2], clean.spacing_mm[:2])
    assert (row.says in " ".join(study.notes), bool(study.notes)) == (True, bool(row.says))


def _stored(image, values):
    return image.with_array(np.round(values).clip(0).astype(np.uint16))


def _between(one, other, share):
    """With noise of its own."""
    noise = np.random.default_rng(round(100 * share)).normal(0, 0.5, one.array.shape)
    return _stored(one, (1 - share) * one.array + share * other.array + noise)


def _bright_fat(image):
    smooth, top = ndimage.uniform_filter(image.array.astype(float), 3), np.percentile(image.array, 99.5)
    return _stored(image, np.where(smooth > smooth.min() + 0.12 * top, 2 * top - 1.3 * image.array, image.array))


def _finer(image):
    halved = np.array([[0.5, 0, 0, -0.25], [0, 0.5, 0, -0.25], [0, 0, 1, 0], [0, 0, 0, 1]])
    return replace(image, array=image.array.repeat(2, 1).repeat(2, 2), affine=image.affine @ halved)


def _named(folder, **phases):
    return sorted(save(folder / f"{name}.nii", phase) for name, phase in phases.items())


def _series(folder, phases, first=5, **tags):
    """A series each. A tag that is a tuple has a value for each phase."""
    for n, phase in enumerate(phases):
        own = {name: value[n] if isinstance(value, tuple) else value for name, value in tags.items()}
        mr_series(folder, phase, first + n, **{"AcquisitionTime": clock(n)} | own)
    return folder


def _one_series(folder, phases):
    for n, phase in enumerate(phases):
        mr_series(folder, phase, 5, 1 + n * phase.size[2], AcquisitionTime=clock(n))
    return folder


def _eight_phases(folder, dce):
    """Only the third and the sixth are the clean study's early and late phases."""
    pre, early, late = dce
    rising, falling = [_between(pre, early, 0.6)], [_between(early, late, share) for share in (0.3, 0.7)]
    return _one_series(folder, [pre, *rising, early, *falling, late, _between(late, early, 0.5), early])


def _siemens_export(folder, dce):
    pre, early, late = dce
    dynamic = {"RepetitionTime": 4.3, "ScanOptions": "SFS", "SeriesDescription": "t1_fl3d_dyn"}
    derived = dynamic | {"ImageType": ["DERIVED", "SECONDARY", "OTHER"]}
    subtraction, other = _stored(pre, early.array.astype(float) - pre.array), _bright_fat(pre)
    mr_series(folder, other.crop(np.s_[:3, :, :]), 1, SeriesDescription="localizer")
    mr_series(folder, other, 2, EchoTime=90, SeriesDescription="t2_tse")
    mr_series(folder, other, 3, RepetitionTime=4.3, SeriesDescription="t1_fl3d")
    for n, phase in enumerate([pre, early, _between(early, late, 0.5), late]):
        mr_series(folder, phase, 10 + 2 * n, **dynamic)
    mr_series(folder, subtraction, 13, **derived | {"SeriesDescription": "t1_fl3d_dyn_SUB"})
    mr_series(folder, subtraction.crop(np.s_[:1, :, :]), 30, **derived | {"SeriesDescription": "MIP_TRA"})
    mr_series(folder, _finer(late), 40, **dynamic | {"RepetitionTime": 4.39, "SeriesDescription": "t1_fl3d_sharp"})
    write_dicom(folder / "us.dcm", other.array[0], uid.UltrasoundImageStorage, Modality="US", StudyInstanceUID="1.2.3")
    return folder


def _dixon(folder, dce):
    _series(folder, [_bright_fat(dce[0])] * 3, 10, SeriesDescription="t1_dixon_F_tra")
    return _series(folder, dce, 20, SeriesDescription="t1_dixon_W_tra")


def _philips(folder, dce):
    for n, (phase, slope) in enumerate(zip(dce, (4, 2, 2), strict=True)):
        files = mr_series(folder, _stored(phase, slope * phase.array), 401 + n, Manufacturer="Philips")
        add_private(files, 0x2005, "Philips MR Imaging DD 001", 0x0E, "FL", slope)
    return folder


def two_slabs(folder, dce, other=lambda array: array[::-1]):
    """Of sagittal phases: the breast, and 6.3 slices away the `other` one."""
    for n, phase in enumerate(dce):
        count = phase.size[2]
        beside = phase.affine + np.outer([*phase.affine[:3, 2] * (count + 6.3), 0], (0, 0, 0, 1))
        for slab, image in enumerate([phase, replace(phase, array=other(phase.array), affine=beside)]):
            mr_series(folder, image, 5, 1 + (2 * n + slab) * count, AcquisitionTime=clock(n))
    return folder


# (folder, pre-contrast, early and late phases). In each, those three are the ones chosen, with their grey levels.
DCE_STUDIES = {
    "files in name order": Row(lambda f, p: _named(f, Pre=p[0], Post_1=p[1], Post_2=p[2]), "order of their"),
    "a folder of files": Row(
        lambda f, p: _named(f, pre=p[0], early=p[1], delayed=p[2], T1=_bright_fat(p[0]))[0].parent, "Left out image 0"
    ),
    "10 listed before 2": Row(lambda f, p: _named(f, dyn_1=p[0], dyn_2=p[1], dyn_10=_between(p[2], p[2], 0))),
    "a repeated baseline": Row(lambda f, p: _one_series(f, [_between(p[0], p[0], 0), *p])),
    "an earlier T1 with bright fat": Row(lambda f, p: _series(f, [_bright_fat(p[0]), *p]), "Left out image 0"),
    "a baseline of another repetition time": Row(lambda f, p: _series(f, p, RepetitionTime=(5.6, 5, 5))),
    "a middle phase of another repetition time": Row(lambda f, p: _series(f, p, RepetitionTime=(5, 5.6, 5))),
    "later phases corrected for motion": Row(
        lambda f, p: _series(f, p, ImageType=(["ORIGINAL", "PRIMARY"], *[["DERIVED", "PRIMARY", "MOCO"]] * 2))
    ),
    "a middle phase with a finer matrix": Row(lambda f, p: _one_series(f, [p[0], _finer(p[1]), p[2]]), "on the grid"),
    "a Siemens export": Row(_siemens_export, "Read series 10, 12, 14, 16; left out 7"),
    "eight timed phases": Row(_eight_phases),
    "Dixon": Row(_dixon, "Dixon"),
    "Philips' scale slope": Row(_philips, "one grey scale"),
}


def _table(first, count):
    table = item(LUTDescriptor=[count, first, 16])
    table.add_new("LUTData", "OW", np.round(np.linspace(0, 1, count) ** 2 * 65535).astype("<u2").tobytes())
    return [table]


def _frames_against_their_normal(folder, grey, mm):
    dataset = pydicom.dcmread(tomosynthesis(folder / "a.dcm", np.stack([grey, grey[::-1] // 2, grey[::-1]]), mm))
    dataset.PerFrameFunctionalGroupsSequence = list(dataset.PerFrameFunctionalGroupsSequence)[::-1]
    dataset.save_as(folder / "a.dcm")
    return folder / "a.dcm"


def _planes(folder, grey, _mm):
    tifffile.imwrite(folder / "a.tif", [grey, grey[::-1] // 2, grey[::-1]], photometric="rgb", planarconfig="separate")
    return folder / "a.tif"


def _sigmoid(folder, grey, mm):
    stored = 2000 + 250 * np.log((grey + 0.5) / (255.5 - grey))
    return mammogram(folder / "a.dcm", stored, mm, VOILUTFunction="SIGMOID", WindowCenter=2000, WindowWidth=1000)


def _without_modality(folder, grey, mm):
    for n, (side, pixels) in enumerate([("L", grey), ("R", grey[:, ::-1])]):
        tags = {"Laterality": side, "InstanceNumber": 37 * n, "PixelSpacing": [mm, mm]}
        write_dicom(folder / f"{n}.dcm", pixels, uid.SecondaryCaptureImageStorage, **tags)
    return folder


# (folder, a whole view as 8-bit integers, its pixel size). The first slice of the first view has those grey levels.
VIEWS = {
    "a negative PNG": Row(lambda f, a, _mm: picture(f / "a.png", np.uint8(255 - a)), "is a negative"),
    "polarity tags that disagree": Row(
        lambda f, a, mm: mammogram(f / "a.dcm", 4095 - 16 * a, mm, PresentationLUTShape="INVERSE"), "is a negative"
    ),
    "a sigmoid window": Row(_sigmoid, "as they are displayed"),
    "a VOI table": Row(
        lambda f, a, mm: mammogram(f / "a.dcm", 1000 + 2047 * np.sqrt(a / 255), mm, VOILUTSequence=_table(1000, 2048)),
        "as they are displayed",
    ),
    "white padding": Row(
        lambda f, a, mm: mammogram(f / "a.dcm", np.where(a > a.min(), a - a.min(), 4095), mm, PixelPaddingValue=4095),
        "as they are displayed",
    ),
    "magnified, by the source distances": Row(
        lambda f, a, mm: mammogram(f / "a.dcm", a, 1.8 * mm, DistanceSourceToDetector=648, DistanceSourceToPatient=360)
    ),
    "tomosynthesis against its normal": Row(_frames_against_their_normal),
    "signed 12-bit MONOCHROME1": Row(
        lambda f, a, mm: mammogram(f / "a.dcm", 2047 - 16 * a, mm, inverted=True, PixelRepresentation=1)
    ),
    "three slices tagged as colours": Row(lambda f, a, mm: _planes(f, np.uint8(a), mm), "planes as slices"),
    "two views with no Modality": Row(_without_modality),
}


def _roi_folder(folder, image, lesions):
    mammogram(folder / "roi" / "1-1.dcm", image.array[0, :40, :40], None)
    return mammogram(folder / "roi" / "1-2.dcm", 255 * (lesions[0] > 0), None).parent


def _flat(write):
    return lambda f, _image, lesions: picture(f / "mask.png", np.uint8(write(lesions[0] > 0)))


# (folder, a mammogram, a [z, y, x] map that is 1 and 2 in two masses). Each mask gives those two.
MASKS = {
    "two masses at 255": Row(_flat(lambda inside: 255 * inside)),
    "black on white": Row(_flat(lambda inside: 255 * ~inside)),
    "red on white": Row(_flat(lambda inside: 255 * np.dstack([inside | True, ~inside, ~inside]))),
    "two labels": Row(lambda f, image, lesions: save(f / "mask.nii.gz", image.with_array(lesions))),
    "a CBIS-DDSM folder": Row(_roi_folder),
}


def bit_flags(folder, image, tumour):
    """As I-SPY 2's analysis masks have them."""
    box = ndimage.maximum_filter(tumour, 5)
    return save(folder / "mask.nii.gz", image.with_array(np.select([tumour, box], [0, 0x01], 0x31).astype(np.uint8)))


def _zeroed(path, image):
    sitk.WriteImage(itk_image(image), path, useCompression=True)
    data = bytearray(path.read_bytes())
    data[len(data) // 2 : len(data) // 2 + 4096] = bytes(4096)
    path.write_bytes(data)
    return path


# (folder, a breast MRI's post-contrast phase), by the command that must refuse it.
REFUSALS = {
    "mammo": {
        "Hologic's private tomosynthesis": Row(lambda f, _: private_tomosynthesis(f / "a.dcm"), "Hologic's private"),
        "a chest X-ray": Row(lambda f, _: save(f / "a.nrrd", Image.from_array(chest_x_ray(), 0.4)), "two lungs"),
        "an MRI": Row(lambda f, mri: save(f / "a.nrrd", mri), "as in MRI"),
    },
    "mri": {
        "a head CT": Row(lambda f, _: save(f / "a.nrrd", in_hounsfield_units(head_mri())), "is a CT scan"),
        "an abdomen": Row(lambda f, _: save(f / "a.nrrd", abdomen_mri()), "no breast"),
        "a mammogram": Row(lambda f, _: mammogram(f / "a.dcm", chest_x_ray()), "is a mammogram"),
        "a mask": Row(lambda f, mri: save(f / "a.nrrd", _stored(mri, mri.array > mri.array.mean())), "is a mask"),
        "zeros in a NIfTI": Row(lambda f, mri: _zeroed(f / "a.nii.gz", mri), "damaged"),
        "zeros in a NRRD": Row(lambda f, mri: _zeroed(f / "a.nrrd", mri), "damaged"),
        "voxels of 40 mm": Row(lambda f, mri: save(f / "a.nrrd", mri.with_spacing(40)), "No breast MRI of this size"),
    },
    "ctlm": {
        "an MRI's series": Row(lambda f, mri: _series(f, [mri]), "is an MRI"),
        "an MRI with no header": Row(lambda f, mri: save(f / "a.nrrd", mri), "as an MRI"),
        "a head": Row(lambda f, _: save(f / "a.nrrd", head_mri()), "MRI of a head"),
    },
}


def folder_for(parent, name):
    (folder := parent / re.sub(r"\W+", "-", name)).mkdir()
    return folder
