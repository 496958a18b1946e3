from dataclasses import replace

import numpy as np
import pytest

from breastcad.errors import InputError
from breastcad.image import EMPTY_REGION, Image, Region, Study
from breastcad_slicer.scene import points
from breastcad_slicer.scene.annotation import fingerprint
from breastcad_slicer.scene.geometry import nearest_pixel, to_world
from breastcad_slicer.scene.regrid import follow_volume, set_spacing, update_study
from breastcad_slicer.scene.segments import add_segment, add_segmentation, read_region, write_region
from breastcad_slicer.scene.volumes import add_study, study_from_volume
from sample_files import placed, texture
from scene_helpers import block, put_under, saved_and_reopened

RED = (255, 0, 0)
RAGGED = Region.from_mask(texture((3, 9, 7)) > 100, (2, 11, 5))
TURN = [[0, -1, 0, 4], [1, 0, 0, 9], [0, 0, 1, -3], [0, 0, 0, 1]]


@pytest.fixture
def volume(scene):
    return add_study(scene, Study((placed(texture((8, 40, 30)), axes="PIL"),)), "Volume")


@pytest.fixture
def outlines(volume):
    return add_segmentation(volume, "Outlines")


def read(outlines, segment_id, volume):
    return fingerprint(read_region(outlines, segment_id, volume))


def test_overlapping_segments_keep_their_voxels_through_rewriting_and_saving(scene, volume, outlines, tmp_path):
    regions = [block(0, 0, 30, 30, depth=8), RAGGED, block(20, 35, 4, 5), EMPTY_REGION]
    ids = [add_segment(outlines, volume, region, "Same name", RED) for region in regions]
    regions[2] = block(4, 10, 6, 6, z=3)
    write_region(outlines, ids[2], volume, regions[2])
    expected = list(map(fingerprint, regions))
    assert [read(outlines, key, volume) for key in ids] == expected
    again = saved_and_reopened(scene, tmp_path)
    assert [
        read(again.GetFirstNodeByName("Outlines"), key, again.GetFirstNodeByName("Volume")) for key in ids
    ] == expected


def test_emptying_a_segment_leaves_those_in_its_layer(volume, outlines):
    first, second = (add_segment(outlines, volume, region, "", RED) for region in (RAGGED, block(20, 30, 3, 3)))
    write_region(outlines, first, volume, EMPTY_REGION)
    assert [read_region(outlines, key, volume).voxel_count for key in (first, second)] == [0, 9]


def test_a_segment_on_another_grid_is_resampled_and_cut_at_the_edge(scene):
    coarse = add_study(scene, Study((Image.from_array(texture((20, 20)), 0.3),)), "Coarse")
    fine = add_study(scene, Study((Image.from_array(texture((30, 60)), 0.1),)), "Fine")
    outlines = add_segmentation(coarse, "Outlines")
    segment_id = add_segment(outlines, coarse, block(2, 8, 4, 6), "", RED)
    assert read(outlines, segment_id, fine) == fingerprint(block(5, 23, 12, 7))


def test_transforms_on_either_node_are_honoured(volume, outlines):
    segment_id = add_segment(outlines, volume, RAGGED, "", RED)
    transform = put_under(volume, TURN)
    assert read(outlines, segment_id, volume) != fingerprint(RAGGED)
    outlines.SetAndObserveTransformNodeID(transform.GetID())
    assert read(outlines, segment_id, volume) == fingerprint(RAGGED)


def test_a_position_belongs_to_the_nearest_pixel_centre(volume):
    put_under(volume, TURN)
    assert nearest_pixel(volume, to_world(volume, (3.49, 6.51, 0.2))) == (3, 7, 0)


@pytest.mark.parametrize("under_transform", [False, True])
@pytest.mark.parametrize(
    "change",
    [
        lambda volume: set_spacing(volume, (0.05, 0.31, 4)),
        lambda volume: update_study(volume, Study((study_from_volume(volume).image.with_axes("RIA"),))),
    ],
    ids=["spacing", "axes"],
)
def test_outlines_and_clicks_stay_on_their_pixels(scene, volume, under_transform, change):
    if under_transform:
        put_under(volume, TURN)
    outlines, clicks = add_segmentation(volume, "Outlines"), points.add_point_list(volume, "Clicks")
    regions = [RAGGED, block(6, 12, 4, 4, z=2)]
    ids = [add_segment(outlines, volume, region, "", RED) for region in regions]
    points.write_points(clicks, volume, {"a": (7, 14, 3), "b": (29, 0, 7)})
    bystander = add_study(scene, study_from_volume(volume), "Bystander")
    others = add_segmentation(bystander, "Others")
    other = add_segment(others, bystander, RAGGED, "", RED)
    before = study_from_volume(volume).image
    change(volume)
    assert not study_from_volume(volume).image.has_grid_of(before)
    assert [read(outlines, key, volume) for key in ids] == list(map(fingerprint, regions))
    assert points.read_points(clicks, volume) == {"a": (7, 14, 3), "b": (29, 0, 7)}
    assert read(others, other, bystander) == fingerprint(RAGGED)
    assert not follow_volume(outlines, volume), "the grid for new strokes has moved too"


def test_the_spacing_is_what_was_typed_and_a_bad_one_changes_nothing(volume):
    set_spacing(volume, (0.05, 0.31, 4))
    with pytest.raises(InputError, match="positive numbers"):
        set_spacing(volume, 0)
    assert study_from_volume(volume).image.spacing_mm == pytest.approx((0.05, 0.31, 4))


def test_outlines_follow_a_volume_that_another_module_has_moved(volume, outlines):
    segment_id = add_segment(outlines, volume, RAGGED, "", RED)
    volume.SetSpacing(0.2, 0.3, 1)
    put_under(volume, TURN)
    assert follow_volume(outlines, volume)
    assert read(outlines, segment_id, volume) == fingerprint(RAGGED)


def test_a_fingerprint_tells_place_and_shape():
    turned = replace(RAGGED, mask=np.flip(RAGGED.mask))
    assert len({fingerprint(region) for region in (RAGGED, turned, replace(RAGGED, corner=(0, 0, 0)))}) == 3
