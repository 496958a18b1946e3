"""The one place where files become images and tables, and results become files."""

from breastcad.io.atomic import atomic_file, require_free_file
from breastcad.io.cases import read_cases
from breastcad.io.checks import require_usable
from breastcad.io.examination import read_examination
from breastcad.io.grids import on_one_grid, region_on_grid
from breastcad.io.header import FileHeader, RawMammogram, SeriesChoice, SeriesChoiceError, times_from_labels
from breastcad.io.masks import read_mask, read_masks, read_request, regions_of_mask
from breastcad.io.outputs import atomic_folder, claim_file, claim_folder, require_free_folder
from breastcad.io.pictures import to_grey
from breastcad.io.replacing import Layout
from breastcad.io.study import apply_source, input_files, read_header, read_study
from breastcad.io.tables import write_table
from breastcad.io.writers import Segment, write_image, write_mask, write_segmentation

__all__ = [
    "FileHeader",
    "Layout",
    "RawMammogram",
    "Segment",
    "SeriesChoice",
    "SeriesChoiceError",
    "apply_source",
    "atomic_file",
    "atomic_folder",
    "claim_file",
    "claim_folder",
    "input_files",
    "on_one_grid",
    "read_cases",
    "read_examination",
    "read_header",
    "read_mask",
    "read_masks",
    "read_request",
    "read_study",
    "region_on_grid",
    "regions_of_mask",
    "require_free_file",
    "require_free_folder",
    "require_usable",
    "times_from_labels",
    "to_grey",
    "write_image",
    "write_mask",
    "write_segmentation",
    "write_table",
]
