"""A run's output, which it claims before the work starts, and whose files appear together or not at all."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from breastcad.io.atomic import AnyPath, made, require_writable, writing
from breastcad.io.replacing import Layout, replaceable
from breastcad.io.workspace import Workspace


@dataclass(frozen=True)
class Output:
    folder: Path
    layout: Layout
    overwrite: bool
    inputs: Sequence[AnyPath]
    """The paths that the user named for the run to read."""
    workspace: Workspace

    @contextmanager
    def claimed(self) -> Iterator[Self]:
        with ExitStack() as held:
            with writing(self.workspace.output):
                require_writable(self.folder)
                held.enter_context(made(self.workspace.folder.parent))
                held.enter_context(self.workspace.locked())
                replaceable(self.folder, self.layout, self.overwrite, self.inputs)
            self.workspace.sweep()
            yield self

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """Yield an empty folder to fill. If the block ends well, its files move into place and the progress goes."""
        staged = self.workspace.staged
        with writing(self.folder):
            staged.mkdir()
            yield staged
            if self.folder.exists():
                names = [file.relative_to(staged).as_posix() for file in staged.rglob("*") if file.is_file()]
                names.sort(key=lambda name: (name != self.layout.names[0], name))
                old = replaceable(self.folder, Layout(names, self.layout.listed), self.overwrite, self.inputs)
                self.workspace.exchange(self.folder, old, names[::-1])
            else:
                staged.rename(self.folder)
        self.workspace.discard_progress()


def claim_folder(
    path: AnyPath, layout: Layout, overwrite: bool = False, inputs: Iterable[AnyPath] = ()
) -> AbstractContextManager[Output]:
    """Hold an output folder for the length of a run."""
    return Output(Path(path), layout, overwrite, tuple(inputs), Workspace.inside(Path(path))).claimed()


def claim_file(path: Path, overwrite: bool = False, inputs: Iterable[AnyPath] = ()) -> AbstractContextManager[Output]:
    """Hold one output file for the length of a run."""
    return Output(path.parent, Layout([path.name]), overwrite, tuple(inputs), Workspace.beside(path)).claimed()


@contextmanager
def atomic_folder(
    path: AnyPath, layout: Layout, overwrite: bool = False, inputs: Iterable[AnyPath] = ()
) -> Iterator[Path]:
    """Claim a folder and stage its files, for a run with nothing to resume. A new folder appears in one step."""
    path = Path(path)
    workspace = Workspace.inside(path) if os.path.isdir(path) else Workspace.beside(path)  # noqa: PTH112
    with Output(path, layout, overwrite, tuple(inputs), workspace).claimed() as output, output.staging() as staging:
        yield staging


def require_free_folder(path: AnyPath, layout: Layout, overwrite: bool = False, inputs: Iterable[AnyPath] = ()) -> None:
    """Refuse now what `atomic_folder` would refuse, before the work starts."""
    workspace = Workspace.inside(Path(path))
    with writing(workspace.output):
        if workspace.folder.exists():
            with workspace.locked():
                pass
        replaceable(workspace.output, layout, overwrite, inputs)
