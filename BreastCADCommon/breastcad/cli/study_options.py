"""The options of the commands that analyse one examination."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from breastcad.cli.options import Commands, add_command, add_fusion, add_method, add_output, add_phases
from breastcad.cli.values import jobs, numbers, point, side, sides


def _add_study(parser: ArgumentParser, images_help: str, at: str) -> None:
    parser.add_argument("images", type=Path, nargs="+", metavar="IMAGE", help=images_help)
    many: dict[str, Any] = {"action": "extend", "nargs": "+", "default": [], "dest": "marks"}
    parser.add_argument("--at", type=point, metavar=at, help="a pixel in a lesion, counted from 0", **many)
    parser.add_argument("--mask", type=Path, metavar="FILE", help="an outline to score as it is", **many)
    parser.add_argument("--segment", metavar="NAME", help="which segment of a mask that holds several")
    parser.add_argument("--search", action="store_true", help="look for other lesions beside --at and --mask")
    parser.add_argument("--series", metavar="NUMBER", help="which DICOM series, in a folder that offers a choice")
    parser.add_argument("--no-dicom", action="store_true", help="write no DICOM results for DICOM input")
    parser.add_argument("--jobs", type=jobs, metavar="N", help="the most threads to use")
    add_output(parser)
    add_method(parser)
    said = parser.add_argument_group("your own words, for every output")
    said.add_argument("--case", default="", metavar="CODE", help="your name for the examination")
    for name in ("--reader", "--assessment", "--comment"):
        said.add_argument(name, default="", metavar="TEXT")


def _add_volume(parser: ArgumentParser) -> None:
    parser.add_argument("--side", type=side, metavar="L|R", help="which breast it is")
    parser.add_argument("--breast", type=Path, metavar="FILE", help="a breast mask, instead of finding one")
    parser.add_argument(
        "--axes", metavar="LIA", help="where x, y and z run, for pictures that do not say: L or R, A or P, S or I"
    )


def add_mammo(commands: Commands) -> None:
    parser = add_command(commands, "mammo", "study", "find, outline and score masses in a mammography examination")
    _add_study(parser, "the views or their folder, to search; or views of one mass with an --at or --mask each", "X,Y")
    parser.add_argument(
        "--view", type=str.upper, action="extend", nargs="+", default=[], help="each image's view, such as CC or MLO"
    )
    parser.add_argument("--side", type=sides, metavar="L|R[,...]", help="which breast it is, or each image's")
    parser.add_argument("--polarity", choices=("positive", "negative"), help="for a crop whose pixels cannot tell")
    add_fusion(parser)


def add_mri(commands: Commands) -> None:
    parser = add_command(commands, "mri", "study", "find, outline and score lesions in a DCE-MRI study")
    _add_study(parser, "a DICOM folder, 4D file, volume or slice; or the phases in time order", "X,Y,Z")
    parser.add_argument(
        "--prior",
        type=Path,
        action="append",
        nargs="+",
        default=[],
        metavar="IMAGE",
        help="an earlier visit to compare with; repeat it for several, oldest first",
    )
    for name, kind, metavar in (("series", str, "NUMBER"), ("times", numbers, "S,S,...")):
        each = f"--{name} for each --prior in turn"
        parser.add_argument(f"--prior-{name}", type=kind, action="append", default=[], metavar=metavar, help=each)
    _add_volume(parser)
    add_phases(parser)


def add_ctlm(commands: Commands) -> None:
    parser = add_command(commands, "ctlm", "study", "find angiogenesis in a CT laser mammogram")
    _add_study(parser, "a folder of slices, a multi-page TIFF or a volume", "X,Y,Z")
    _add_volume(parser)
    parser.add_argument("--first-slice", choices=("chest-wall", "nipple"), help="where coronal pictures begin")
    parser.add_argument("--mirrored", action="store_true", help="they are seen from behind the patient")
