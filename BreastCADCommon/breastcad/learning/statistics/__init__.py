"""The statistics of an evaluation, as pure functions on arrays.

`malignant` is each case's truth and `scores` its score, NaN for a case that was missed or not scored. `patients` names
each case's patient, so that intervals and tests count patients, not views, as independent; without it every case is
its own patient. Results are frozen dataclasses of plain numbers, with None for a figure that the data do not define.
"""

from breastcad.learning.statistics.agreement import (
    AreaAgreement,
    Overlap,
    area_agreement,
    box_iou,
    overlap,
    region_box,
)
from breastcad.learning.statistics.binormal import BinormalRoc, binormal_roc
from breastcad.learning.statistics.calibration import Calibration, CalibrationBin, calibration
from breastcad.learning.statistics.confusion import Confusion, PredictiveValues, confusion, predictive_values
from breastcad.learning.statistics.estimate import Estimate
from breastcad.learning.statistics.froc import Froc, froc, froc_intervals
from breastcad.learning.statistics.readers import compare_readers, mean_reader_auc
from breastcad.learning.statistics.roc import AucComparison, Roc, auc, compare_aucs, plain_auc, roc

__all__ = [
    "AreaAgreement",
    "AucComparison",
    "BinormalRoc",
    "Calibration",
    "CalibrationBin",
    "Confusion",
    "Estimate",
    "Froc",
    "Overlap",
    "PredictiveValues",
    "Roc",
    "area_agreement",
    "auc",
    "binormal_roc",
    "box_iou",
    "calibration",
    "compare_aucs",
    "compare_readers",
    "confusion",
    "froc",
    "froc_intervals",
    "mean_reader_auc",
    "overlap",
    "plain_auc",
    "predictive_values",
    "region_box",
    "roc",
]
