"""The same study as another scanner, or another way of saving it, would have given it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import SimpleITK as sitk
from scipy import ndimage

from breastcad.image import Array, Image, Region, Study
from breastcad.imaging.morphology import grown
from breastcad.imaging.orientation import Reorientation
from breastcad.imaging.voxels import steps_per_mm
from breastcad.mri import choose_phases
from breastcad.mri.breast import breasts_by_network
from breastcad.mri.methods import NETWORKS

Alteration = Callable[[Study], Study]


def each_phase(change: Callable[[Image], Image]) -> Alteration:
    return lambda study: replace(study, phases=tuple(map(change, study.phases)))


def noisy(share: float) -> Alteration:
    """Rician noise, as a share of the first phase's 99th percentile."""

    def alter(study: Study) -> Study:
        random, sigma = np.random.default_rng(0), share * np.percentile(study.image.array[::2, ::4, ::4], 99)

        def add(image: Image) -> Image:
            real, imaginary = sigma * random.standard_normal((2, *image.array.shape), dtype=np.float32)
            return image.with_array(np.hypot(image.array + real, imaginary).astype(np.float32))

        return each_phase(add)(study)

    return alter


def biased(direction: tuple[float, float, float], factor: float) -> Alteration:
    """A coil whose sensitivity changes by `factor` in 200 mm along a direction in LPS."""

    def alter(image: Image) -> Image:
        per_voxel = (np.array(direction) @ image.affine[:3, :3])[::-1] * np.log(factor) / 200
        z, y, x = (
            np.exp(rate * (np.arange(n) - n / 2), dtype=np.float32)
            for rate, n in zip(per_voxel, image.array.shape, strict=True)
        )
        return image.with_array(image.array * z[:, None, None] * y[:, None] * x)

    return each_phase(alter)


def darker_fat(study: Study) -> Study:
    """Fat suppressed almost to the level of air, by taking a fifth of the 99th percentile off every phase."""
    drop = np.float32(0.2 * np.percentile(study.image.array[::2, ::4, ::4], 99))
    return noisy(0.02)(each_phase(lambda image: image.with_array(np.maximum(image.array - drop, 0)))(study))


def resampled(zoom: tuple[float, float, float] = (1, 1, 1), roll_degrees: float = 0) -> Alteration:
    """Voxels `zoom` times as large along x, y and z, on a grid turned about the patient's long axis."""

    def alter(image: Image) -> Image:
        cosine, sine = np.cos(np.radians(roll_degrees)), np.sin(np.radians(roll_degrees))
        size = np.round(np.divide(image.size, zoom)).astype(int)
        affine = image.affine.copy()
        affine[:3, :3] = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]]) @ affine[:3, :3] * zoom
        affine[:3, 3] = image.to_physical(np.subtract(image.size, 1) / 2) - affine[:3, :3] @ (size - 1) / 2
        to_old = np.linalg.inv(image.affine) @ affine
        transform = sitk.AffineTransform(to_old[:3, :3].ravel().tolist(), to_old[:3, 3].tolist())
        old = sitk.GetImageFromArray(image.array.astype(np.float32))
        new = sitk.Resample(old, size.tolist(), transform, sitk.sitkLinear)
        return replace(image, array=sitk.GetArrayFromImage(new), affine=affine)

    return each_phase(alter)


def turned(order: tuple[int, ...], flipped: tuple[int, ...], oriented: bool = True) -> Alteration:
    return each_phase(
        lambda image: replace(Reorientation(order, flipped).image(image), oriented=oriented and image.oriented)
    )


def one_breast(half: int) -> Alteration:
    """The right (0) or the left (1) breast in sagittal slices of 3 mm. A study of one breast is only resliced."""

    def alter(image: Image) -> Image:
        image = Reorientation.to_patient(image).image(image)
        columns, rows, slices = image.size
        across = slice(half * columns // 2, (half + 1) * columns // 2)
        return image.crop((slice(0, slices), slice(0, rows), across)) if columns * image.spacing_mm[0] > 200 else image

    def scan(study: Study) -> Study:
        study = each_phase(alter)(study)
        return turned((2, 0, 1), (1,))(resampled((3 / study.image.spacing_mm[0], 1, 1))(study))

    return scan


def tight_field(study: Study) -> Study:
    """With no margin around the breasts, so no heart and little air, and without their highest and lowest tenth."""
    study = each_phase(lambda image: Reorientation.to_patient(image).image(image))(study)
    z, y, x = _breast(study).box
    tenth = (z.stop - z.start) // 10
    return each_phase(lambda image: image.crop((slice(z.start + tenth, z.stop - tenth), y, x)))(study)


def early_phase_alone(study: Study) -> Study:
    return Study((study.phases[choose_phases(study).early],)) if len(study.phases) > 1 else study


def bright_fat(study: Study) -> Study:
    """The darker tissue under the breast's skin is made twice as bright as gland. It needs a pre-contrast phase."""
    if len(study.phases) == 1:
        return study
    pre = ndimage.gaussian_filter(study.image.array, (0, 1, 1), output=np.float32)
    inside = ~grown(~_breast(study).on_grid(study.image), steps_per_mm(study.image), 3)
    fat, gland = np.percentile(pre[inside], (40, 95))
    added = (2 * gland - fat) * inside * np.clip((gland - pre) / (gland - fat), 0, 1)
    return each_phase(lambda image: image.with_array(image.array + added.astype(np.float32)))(study)


def _breast(study: Study) -> Region:
    return breasts_by_network(choose_phases(study).contrast(study).image, NETWORKS["breast"]).region


def with_lesion(study: Study, crop: Study, region: Region, centre: Array, brightness: float) -> tuple[Study, Region]:
    """A lesion of mri-series set at the voxel `centre`, `brightness` times as bright as the tissue there."""
    zoom, mask = np.divide(crop.image.spacing_mm, study.image.spacing_mm)[::-1], region.on_grid(crop.image)
    cover = ndimage.gaussian_filter(ndimage.zoom(mask * 1.0, zoom, order=1), (0, 1, 1))
    placed = Region(cover > 0.5, tuple(centre - np.array(cover.shape) // 2))
    single = len(study.phases) == 1
    gain = brightness * np.median(study.phases[0 if single else 1].array[placed.box])
    gain /= np.percentile(crop.phases[2].array[mask], 75)
    phases = []
    for phase, source in zip(study.phases, (2,) if single else (0, 2, 8), strict=False):
        array = phase.array.astype(np.float32)
        lesion = gain * ndimage.zoom(crop.phases[source].array.astype(np.float32), zoom, order=1)
        array[placed.box] += np.minimum(2 * cover, 1) * np.maximum(lesion - array[placed.box], 0)
        phases.append(phase.with_array(array))
    return replace(study, phases=tuple(phases)), placed
