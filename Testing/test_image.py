"""Properties of the geometry that everything else stands on."""

from itertools import permutations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.spatial.transform import Rotation

from breastcad.errors import InputError, SpacingNeededError
from breastcad.image import Image, Region
from breastcad.io import on_one_grid, read_mask, read_study, region_on_grid, write_image, write_mask


def triples(low, high):
    return st.tuples(*[st.floats(low, high)] * 3)


masks = arrays(bool, array_shapes(min_dims=3, max_dims=3, max_side=6), fill=st.nothing())
regions = st.builds(Region.from_mask, masks, st.tuples(*[st.integers(0, 4)] * 3))
axes = st.sampled_from(["".join(order) for letters in product("LR", "AP", "SI") for order in permutations(letters)])
GRID = Image.from_array(np.zeros((10, 10, 10)))


@st.composite
def images(draw):
    """Oblique, of either hand, slightly sheared, with unequal spacing."""
    shape = draw(array_shapes(min_dims=3, max_dims=3, min_side=2, max_side=7))
    image = Image.from_array(np.arange(np.prod(shape)).reshape(shape), draw(triples(0.05, 5))).with_axes(draw(axes))
    shear = np.eye(3) + np.diag([draw(st.floats(-0.05, 0.05))], 2)
    image.affine[:3, :3] = Rotation.from_rotvec(draw(triples(-1, 1))).as_matrix() @ shear @ image.affine[:3, :3]
    image.affine[:3, 3] = draw(triples(-300, 300))
    return image


@st.composite
def reoriented(draw, image):
    """The same voxels in the same places, stored in another order."""
    order, flipped = draw(st.permutations(range(3))), draw(st.lists(st.integers(0, 2), unique=True))
    affine = image.affine.copy()
    for axis in flipped:
        affine[:, 3] += affine[:, 2 - axis] * (image.array.shape[axis] - 1)
        affine[:, 2 - axis] *= -1
    columns = [2 - axis for axis in reversed(order)]
    return Image(np.flip(image.array, flipped).transpose(order), affine[:, [*columns, 3]], "user", oriented=True)


@given(images(), triples(-20, 20))
def test_index_and_physical_space_are_inverse(image, point):
    assert np.allclose(image.to_index(image.to_physical(point)), point, atol=1e-6)


@given(images(), st.data())
def test_a_crop_stays_in_place(image, data):
    corner = [data.draw(st.integers(0, length - 1)) for length in image.array.shape]
    crop = image.crop(tuple(slice(start, None) for start in corner))
    assert crop.array[0, 0, 0] == image.array[tuple(corner)]
    assert np.allclose(crop.to_physical((1, 2, 3)), image.to_physical(np.add(corner[::-1], (1, 2, 3))))


@given(images(), triples(0.05, 5))
def test_a_new_spacing_keeps_directions_and_origin(image, spacing):
    changed = image.with_spacing(spacing)
    assert np.allclose(changed.spacing_mm, spacing)
    assert np.allclose(changed.directions, image.directions)
    assert np.array_equal(changed.to_physical((0, 0, 0)), image.to_physical((0, 0, 0)))
    assert changed.voxel_volume_mm3 == pytest.approx(np.prod(spacing), rel=0.01)


def test_axes_name_where_the_indices_run():
    image = Image.from_array(np.zeros((2, 3, 4)), (1, 2, 3)).with_axes("ria")
    assert (image.size, image.to_physical((1, 1, 1)).tolist()) == ((4, 3, 2), [-1, -3, -2])


@pytest.mark.parametrize("letters", ["LRS", "LP", "LPSA", "XYZ", ""])
def test_impossible_axes_are_refused(letters):
    with pytest.raises(InputError, match="three letters"):
        GRID.with_axes(letters)


@pytest.mark.parametrize("spacing", [0, -1, np.nan, (), (1, 1, 1, 1)])
def test_impossible_spacings_are_refused(spacing):
    with pytest.raises(InputError, match="positive numbers"):
        GRID.with_spacing(spacing)


def test_a_stack_needs_its_slice_spacing_and_a_picture_does_not():
    Image.from_array(np.zeros((4, 4)), 0.1).require_spacing()
    with pytest.raises(SpacingNeededError, match="x, y and z"):
        GRID.with_spacing(0.1).require_spacing()


@given(masks)
def test_a_region_is_its_mask_held_tightly(mask):
    region = Region.from_mask(mask)
    assert np.array_equal(region.on_grid(Image.from_array(mask)), mask)
    assert region.voxel_count == mask.sum()
    if mask.any():
        points = np.argwhere(mask)
        assert region.box == tuple(map(slice, points.min(axis=0), points.max(axis=0) + 1))
        assert np.allclose(region.centroid, points.mean(axis=0)[::-1])


@given(regions, regions)
def test_overlap_counts_the_shared_voxels(one, other):
    assert one.overlap(other) == other.overlap(one) == np.sum(one.on_grid(GRID) & other.on_grid(GRID))


@given(regions, st.tuples(*[st.integers(0, 9)] * 3), triples(-0.49, 0.49))
def test_a_point_belongs_to_the_nearest_voxel(region, voxel, offset):
    assert region.contains(tuple(np.add(voxel, offset))) == region.on_grid(GRID)[voxel[::-1]]


def test_a_margin_is_in_millimetres_and_stops_at_the_edge():
    region = Region(np.ones((1, 1, 1), bool), (5, 5, 8))
    assert region.padded_box(GRID.with_spacing((0.5, 1, 4)), 2) == np.s_[4:7, 3:8, 4:10]


@given(images(), st.data())
def test_reordered_voxels_come_back_onto_the_grid(image, data):
    other = data.draw(reoriented(image))
    assert np.allclose(on_one_grid([image, other])[1].array, image.array, atol=1e-3)
    region = region_on_grid(other.with_array(other.array % 5 == 1), image)
    assert np.array_equal(region.on_grid(image), image.array % 5 == 1)


@given(images(), st.data())
def test_geometry_survives_files(tmp_path_factory, image, data):
    folder, other = tmp_path_factory.mktemp("geometry"), data.draw(reoriented(image))
    write_image(folder / "a.nrrd", image)
    write_mask(folder / "m.nrrd", Region.from_mask(other.array % 5 == 1), other)
    read = read_study(folder / "a.nrrd").image
    assert np.allclose(read.affine, image.affine, atol=1e-9)
    assert np.array_equal(read_mask(folder / "m.nrrd", read).on_grid(read), image.array % 5 == 1)
