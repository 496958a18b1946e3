"""The commands and their options. Each command names the function that runs it, which returns its failed cases."""

import os
from argparse import ArgumentParser, ArgumentTypeError, BooleanOptionalAction, _SubParsersAction
from pathlib import Path
from typing import Any, NoReturn

from breastcad import DISCLAIMER, __version__
from breastcad.errors import InputError
from breastcad.modalities import MODALITY_NAMES

DEFAULT_JOBS = min(os.cpu_count() or 1, 4)


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help.")


def numbers(text: str) -> tuple[float, ...]:
    try:
        return tuple(float(part) for part in text.split(","))
    except ValueError:
        raise ArgumentTypeError(f'"{text}" is not numbers parted by commas') from None


def lengths(text: str) -> tuple[float, ...]:
    if len(numbers(text)) > 3 or not all(0 < value < float("inf") for value in numbers(text)):
        raise ArgumentTypeError(f'"{text}" is not one to three positive numbers of millimetres')
    return numbers(text)


def whole_numbers(text: str) -> tuple[int, ...]:
    if not all(value.is_integer() for value in numbers(text)):
        raise ArgumentTypeError(f'"{text}" is not whole numbers')
    return tuple(int(value) for value in numbers(text))


def seed(text: str) -> int:
    if not 0 <= int(text) < 2**32:
        raise ArgumentTypeError(f"{text} is not between 0 and {2**32 - 1}")
    return int(text)


def count(text: str) -> int:
    if int(text) < 1:
        raise ArgumentTypeError(f"{text} is less than 1")
    return int(text)


def point(text: str) -> tuple[float, ...]:
    if len(numbers(text)) not in (2, 3):
        raise ArgumentTypeError(f'"{text}" is not X,Y or X,Y,Z')
    return numbers(text)


def names(text: str) -> tuple[str, ...]:
    return tuple(part.strip() for part in text.split(",") if part.strip())


def side(text: str) -> str:
    if text.lower() not in ("l", "left", "r", "right"):
        raise ArgumentTypeError(f'"{text}" is neither left nor right')
    return text[0].upper()


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="breastcad", description="Computer-aided diagnosis of breast lesions.", epilog=DISCLAIMER)
    parser.add_argument("--version", action="version", version=f"BreastCAD {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for add in (_add_demo, _add_mammo, _add_mri, _add_ctlm, _add_batch, _add_train, _add_evaluate, _add_simulate):
        add(commands)
    return parser


def _command(commands: "_SubParsersAction[Any]", name: str, module: str, summary: str) -> ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    parser.set_defaults(run=(module, f"{name}_command"))
    return parser


def _add_output(parser: ArgumentParser, metavar: str = "DIR", default: Path | None = None) -> None:
    where = f"where to write (default: {default})" if default else "where to write"
    parser.add_argument("--out", type=Path, metavar=metavar, required=not default, default=default, help=where)
    parser.add_argument("--overwrite", action="store_true", help="replace earlier output there")


def _add_method(parser: ArgumentParser, *, model: bool = True) -> None:
    if model:
        parser.add_argument("--model", metavar="NAME|FILE", help="a shipped model's name, or a model file")
    parser.add_argument("--method", metavar="NAME", help="default, paper, or another of the modality's methods")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="change one of the method's settings"
    )
    parser.add_argument(
        "--spacing", type=lengths, metavar="MM[,MM[,MM]]", help="the x, y and z spacing, instead of the file's"
    )


def _add_fusion(parser: ArgumentParser) -> None:
    rules = ("mean", "minimum", "maximum")
    parser.add_argument("--fusion", choices=rules, default="mean", help="how views are fused (default: mean)")


def _add_phases(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("MRI phases")
    group.add_argument("--times", type=numbers, metavar="S,S,...", help="each phase's seconds since the injection")
    group.add_argument(
        "--phases", type=whole_numbers, metavar="PRE,EARLY[,LATE]", help="the phases for kinetics, counted from 0"
    )
    group.add_argument("--correct-motion", action="store_true", help="register the phases to each other first")


def _add_study(parser: ArgumentParser, images_help: str, at: str) -> None:
    parser.add_argument("images", type=Path, nargs="+", metavar="IMAGE", help=images_help)
    many: dict[str, Any] = {"action": "extend", "nargs": "+", "default": [], "dest": "marks"}
    parser.add_argument("--at", type=point, metavar=at, help="a pixel in a lesion, counted from 0", **many)
    parser.add_argument("--mask", type=Path, metavar="FILE", help="an outline to score as it is", **many)
    parser.add_argument("--segment", metavar="NAME", help="which segment of a mask that holds several")
    parser.add_argument("--side", type=side, metavar="L|R", help="which breast it is")
    parser.add_argument("--series", metavar="NUMBER", help="which DICOM series, in a folder that offers a choice")
    parser.add_argument("--no-dicom", action="store_true", help="write no DICOM results for DICOM input")
    parser.add_argument("--jobs", type=int, metavar="N", help="the most threads to use")
    _add_output(parser)
    _add_method(parser)


def _add_search(parser: ArgumentParser) -> None:
    parser.add_argument("--search", action="store_true", help="look for other lesions beside --at and --mask")
    parser.add_argument("--breast", type=Path, metavar="FILE", help="a breast mask, instead of finding one")
    parser.add_argument(
        "--axes", metavar="LIA", help="where x, y and z run, for pictures that do not say: L or R, A or P, S or I"
    )


def _add_cohort(parser: ArgumentParser) -> None:
    parser.add_argument("modality", choices=MODALITY_NAMES)
    parser.add_argument("cases", type=Path, metavar="CASES", help="a cases table, CSV or xlsx")
    parser.add_argument(
        "--jobs", type=int, default=DEFAULT_JOBS, metavar="N", help="processes to use (default: the cores, up to 4)"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask scheduler instead")
    _add_phases(parser)


def _add_recipe(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("changes to the method's recipe")
    group.add_argument("--features", type=names, metavar="NAME,...", help="these features or groups, and no others")
    group.add_argument("--add-features", type=names, metavar="NAME,...", help="these features or groups as well")
    group.add_argument("--selection", choices=("none", "t-test", "wilcoxon", "relieff", "forward"))
    group.add_argument("--classifier", choices=("logistic", "additive", "fisher", "svm", "perceptron"))
    group.add_argument("--hidden-units", type=int, metavar="N", help="of a perceptron")
    group.add_argument("--oversample", action=BooleanOptionalAction, help="balance the classes by ADASYN")
    group.add_argument("--seed", type=seed, default=0, metavar="N", help="for the folds and the fitting (default: 0)")


def _add_demo(commands: "_SubParsersAction[Any]") -> None:
    _add_output(_command(commands, "demo", "phantoms", "analyse a phantom of each modality"), default=Path("demo"))


def _add_simulate(commands: "_SubParsersAction[Any]") -> None:
    parser = _command(commands, "simulate", "phantoms", "write labelled phantoms with their cases table")
    parser.add_argument("modality", choices=MODALITY_NAMES)
    parser.add_argument("--count", type=count, default=30, metavar="N", help="how many patients (default: 30)")
    parser.add_argument("--seed", type=seed, default=0, metavar="N", help="(default: 0)")
    parser.add_argument("--quirks", action="store_true", help="for ctlm: vary the anatomy and imaging much further")
    _add_output(parser)


def _add_mammo(commands: "_SubParsersAction[Any]") -> None:
    parser = _command(commands, "mammo", "study", "outline and score a mammographic mass")
    _add_study(parser, "one view, or several of one mass with an --at or --mask each", "X,Y")
    parser.add_argument(
        "--view", type=str.upper, action="extend", nargs="+", default=[], help="each image's view, such as CC or MLO"
    )
    _add_fusion(parser)


def _add_mri(commands: "_SubParsersAction[Any]") -> None:
    parser = _command(commands, "mri", "study", "find, outline and score lesions in a DCE-MRI study")
    _add_study(parser, "a DICOM folder, 4D file, volume or slice; or the phases in time order", "X,Y,Z")
    _add_search(parser)
    _add_phases(parser)


def _add_ctlm(commands: "_SubParsersAction[Any]") -> None:
    parser = _command(commands, "ctlm", "study", "find angiogenesis in a CT laser mammogram")
    _add_study(parser, "a folder of slices, a multi-page TIFF or a volume", "X,Y,Z")
    _add_search(parser)
    parser.add_argument("--first-slice", choices=("chest-wall", "nipple"), help="where coronal pictures begin")
    parser.add_argument("--mirrored", action="store_true", help="they are seen from behind the patient")


def _add_batch(commands: "_SubParsersAction[Any]") -> None:
    parser = _command(commands, "batch", "cohorts", "analyse every case of a table")
    _add_cohort(parser)
    _add_output(parser)
    _add_method(parser)
    _add_fusion(parser)


def _add_train(commands: "_SubParsersAction[Any]") -> None:
    parser = _command(commands, "train", "cohorts", "train a model on labelled cases")
    _add_cohort(parser)
    _add_output(parser, "MODEL.json")
    _add_method(parser, model=False)
    _add_recipe(parser)
    card = parser.add_argument_group("the model's card")
    card.add_argument("--name", help="(default: the file's name)")
    card.add_argument("--data", metavar="TEXT", help="what the cases are, as a phrase")
    card.add_argument("--terms", metavar="TEXT", default="", help="the credit and licence of the cases")
    card.add_argument("--simulated", action="store_true", help="the cases are not real patients")
    card.add_argument(
        "--folds", type=int, default=5, metavar="K", help="folds behind its figures; 0 for no figures (default: 5)"
    )


def _add_evaluate(commands: "_SubParsersAction[Any]") -> None:
    parser = _command(commands, "evaluate", "cohorts", "cross-validate a method, or test a --model, on labelled cases")
    _add_cohort(parser)
    _add_output(parser)
    _add_method(parser)
    _add_fusion(parser)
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
