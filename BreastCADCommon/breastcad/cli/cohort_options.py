"""The options of the commands that work on a cases table."""

import os
from argparse import ArgumentParser, BooleanOptionalAction
from pathlib import Path
from typing import get_args

from breastcad.cli.options import Commands, add_command, add_fusion, add_method, add_output, add_phases
from breastcad.cli.values import jobs, names, positive, seed
from breastcad.learning.recipe import ClassifierName, Selection
from breastcad.modalities import MODALITY_NAMES

DEFAULT_JOBS = min(os.cpu_count() or 1, 4)


def _add_cohort(parser: ArgumentParser) -> None:
    parser.add_argument("modality", choices=MODALITY_NAMES)
    parser.add_argument("cases", type=Path, metavar="CASES", help="a cases table, CSV or xlsx")
    parser.add_argument(
        "--jobs", type=jobs, default=DEFAULT_JOBS, metavar="N", help="processes to use (default: the cores, up to 4)"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler instead")
    add_phases(parser)


def _add_recipe(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("changes to the method's recipe")
    group.add_argument("--features", type=names, metavar="NAME,...", help="these features or groups, and no others")
    group.add_argument("--add-features", type=names, metavar="NAME,...", help="these features or groups as well")
    group.add_argument("--selection", choices=get_args(Selection))
    group.add_argument("--classifier", choices=get_args(ClassifierName))
    group.add_argument("--penalty", type=positive, metavar="L2", help="of a logistic or additive model")
    group.add_argument("--hidden-units", type=int, metavar="N", help="of a perceptron")
    group.add_argument("--oversample", action=BooleanOptionalAction, help="balance the classes by ADASYN")
    group.add_argument("--seed", type=seed, default=0, metavar="N", help="for the folds and the fitting (default: 0)")


def add_batch(commands: Commands) -> None:
    parser = add_command(commands, "batch", "cohorts", "analyse every case of a table")
    _add_cohort(parser)
    add_output(parser)
    add_method(parser)
    add_fusion(parser)


def add_train(commands: Commands) -> None:
    parser = add_command(commands, "train", "cohorts", "train a model on labelled cases")
    _add_cohort(parser)
    add_output(parser, "MODEL.json")
    add_method(parser, model=False)
    _add_recipe(parser)
    card = parser.add_argument_group("the model's card")
    card.add_argument("--name", help="(default: the file's name)")
    card.add_argument("--data", metavar="TEXT", help="what the cases are, as a phrase")
    card.add_argument("--terms", metavar="TEXT", default="", help="the credit and licence of the cases")
    card.add_argument("--simulated", action="store_true", help="the cases are not real patients")
    card.add_argument(
        "--folds", type=int, default=5, metavar="K", help="folds behind its figures; 0 for no figures (default: 5)"
    )


def add_evaluate(commands: Commands) -> None:
    parser = add_command(
        commands, "evaluate", "cohorts", "cross-validate a method, or test a --model, on labelled cases"
    )
    _add_cohort(parser)
    add_output(parser)
    add_method(parser)
    add_fusion(parser)
    _add_recipe(parser)
    group = parser.add_argument_group("validation")
    schemes = ("k-fold", "leave-one-out", "leave-half-out", "leave-site-out")
    group.add_argument("--scheme", choices=schemes, default="k-fold", help="(default: k-fold)")
    group.add_argument("--folds", type=int, default=5, metavar="K", help="of k-fold (default: 5)")
    group.add_argument("--repeats", type=int, default=10, metavar="N", help="of leave-half-out (default: 10)")
    group.add_argument("--site", default="site", metavar="COLUMN", help="of leave-site-out (default: site)")
    group.add_argument("--by", action="append", default=[], metavar="COLUMN", help="give figures for each value")
    group.add_argument("--reader", metavar="COLUMN", help="a reader's BI-RADS to compare with (default: birads)")
    group.add_argument(
        "--against", action="append", default=[], metavar="METHOD|FILE", help="a method or model file to compare with"
    )
    group.add_argument(
        "--readings", type=Path, action="extend", nargs="+", default=[], metavar="FILE", help="those of a reader study"
    )
    group.add_argument("--prevalence", type=float, metavar="SHARE", help="for predictive values (default: the table's)")
    group.add_argument("--paper-tables", action="store_true", help="also run every comparison that the paper makes")
