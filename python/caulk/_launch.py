"""Command lines that start Python under the checker."""

from collections.abc import Sequence
from importlib import metadata
from pathlib import Path


def command() -> Path:
    """The one that was installed with this package, wherever the installer keeps scripts."""
    listed = [Path(str(file.locate())) for file in metadata.files("caulk") or () if file.name == "caulk"]
    # With --target, pip moves it after it has made the list.
    for path in [*listed, Path(__file__).parents[1] / "bin/caulk"]:
        if path.is_file():
            return path.resolve()
    raise RuntimeError("the caulk command of this package is missing; install the package again")


def under_checker(options: Sequence[str], program: Sequence[str]) -> list[str]:
    """For a program that asks for its own reports, and that a dry run's time limit must not end."""
    return [str(command()), "run", "--silent", "--timeout=9e8", *options, "--", *program]
