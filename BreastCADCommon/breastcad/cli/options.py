"""The options that several commands share."""

from argparse import ArgumentParser, BooleanOptionalAction, _SubParsersAction
from pathlib import Path
from typing import Any, TypeAlias

from breastcad.cli.values import lengths, numbers, whole_numbers

Commands: TypeAlias = "_SubParsersAction[Any]"


def add_command(commands: Commands, name: str, module: str, summary: str) -> ArgumentParser:
    parser = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
    parser.set_defaults(run=(module, f"{name}_command"))
    return parser


def add_output(parser: ArgumentParser, metavar: str = "DIR", default: Path | None = None) -> None:
    where = f"where to write (default: {default})" if default else "where to write"
    parser.add_argument("--out", type=Path, metavar=metavar, required=not default, default=default, help=where)
    parser.add_argument("--overwrite", action="store_true", help="replace earlier output there")


def add_method(parser: ArgumentParser, *, model: bool = True) -> None:
    if model:
        parser.add_argument("--model", metavar="NAME|FILE", help="a shipped model's name, or a model file")
    parser.add_argument("--method", metavar="NAME", help="default, paper, or another of the modality's methods")
    parser.add_argument(
        "--set", action="append", default=[], metavar="NAME=VALUE", help="change one of the method's settings"
    )
    parser.add_argument(
        "--spacing", type=lengths, metavar="MM[,MM[,MM]]", help="the x, y and z spacing, instead of the file's"
    )


def add_fusion(parser: ArgumentParser) -> None:
    rules = ("mean", "minimum", "maximum")
    parser.add_argument("--fusion", choices=rules, default="mean", help="how views are fused (default: mean)")


def add_phases(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("MRI phases")
    group.add_argument("--times", type=numbers, metavar="S,S,...", help="each phase's seconds since the injection")
    group.add_argument(
        "--phases", type=whole_numbers, metavar="PRE,EARLY[,LATE]", help="the phases for kinetics, counted from 0"
    )
    group.add_argument(
        "--correct-motion", action=BooleanOptionalAction, default=True, help="register phases that moved (default)"
    )
