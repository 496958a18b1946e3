"""What the pack holds, and on which grids. Its keys are `KIND/FOLD/NAME/ARRAY`."""

STUDY_MM = 1.5
ANATOMY_MM = 2.0
STAMP_VOXELS = 32
"""Each lesion is stretched to fill a cube of this side."""

AIR, CHEST, FLANK, BREAST, DOUBTFUL, LESION = range(6)
"""The labels of a study or an anatomy. The flank is in front of the chest wall but no breast; the last three are."""
