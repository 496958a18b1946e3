"""The commands. Each command names the function that runs it, which returns its failed cases."""

from argparse import ArgumentParser
from pathlib import Path
from typing import NoReturn

from breastcad import DISCLAIMER, __version__
from breastcad.cli.cohort_options import add_batch, add_evaluate, add_train
from breastcad.cli.options import Commands, add_command, add_output
from breastcad.cli.study_options import add_ctlm, add_mammo, add_mri
from breastcad.cli.values import count, seed
from breastcad.errors import InputError
from breastcad.modalities import MODALITY_NAMES


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}; see {self.prog} --help.")


def build_parser() -> ArgumentParser:
    parser = _Parser(prog="breastcad", description="Computer-aided diagnosis of breast lesions.", epilog=DISCLAIMER)
    parser.add_argument("--version", action="version", version=f"BreastCAD {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for add in (_add_demo, add_mammo, add_mri, add_ctlm, add_batch, add_train, add_evaluate, _add_simulate):
        add(commands)
    return parser


def _add_demo(commands: Commands) -> None:
    add_output(add_command(commands, "demo", "phantoms", "analyse a phantom of each modality"), default=Path("demo"))


def _add_simulate(commands: Commands) -> None:
    parser = add_command(commands, "simulate", "phantoms", "write labelled phantoms with their cases table")
    parser.add_argument("modality", choices=MODALITY_NAMES)
    parser.add_argument("--count", type=count, default=30, metavar="N", help="how many patients (default: 30)")
    parser.add_argument("--seed", type=seed, default=0, metavar="N", help="(default: 0)")
    parser.add_argument("--quirks", action="store_true", help="for ctlm: vary the anatomy and imaging much further")
    add_output(parser)
