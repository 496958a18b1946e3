import numpy as np
import pytest

from breastcad.segmentation.gvf_snake import edge_map, gradient_vector_flow, snake

ROWS, COLUMNS = np.indices((61, 61))


@pytest.mark.parametrize("start_radius", [9, 22])
def test_a_closed_snake_reaches_a_disc_from_inside_and_outside(start_radius):
    flow = gradient_vector_flow(edge_map(np.hypot(ROWS - 30, COLUMNS - 30) <= 15))
    angles = np.linspace(0, 2 * np.pi, 60, endpoint=False)
    curve = snake(flow, 30 + start_radius * np.column_stack([np.cos(angles), np.sin(angles)]), closed=True)
    assert np.hypot(*(curve - 30).T) == pytest.approx(15, abs=0.8)


def test_an_open_snake_keeps_its_ends_and_bends_to_the_edge():
    wall = 20 + 8 * np.sin(np.pi * np.arange(61) / 60)
    flow = gradient_vector_flow(edge_map(wall[:, None] < COLUMNS))
    line = np.column_stack([np.arange(61), np.full(61, 20)])
    curve = snake(flow, line, closed=False)
    assert curve[[0, -1]] == pytest.approx(line[[0, -1]])
    assert curve[:, 1] == pytest.approx(np.interp(curve[:, 0], np.arange(61), wall), abs=1)
