"""Checks a built-in file against headers, with caulk's own checker."""

import re

from harness import CAULK, ROOT, execute, need


def complaints(api, headers, *flags, allowed="$^"):
    """The lines of `caulk apis --header` in which `allowed` is not found."""
    need(*headers)
    options = [part for header in headers for part in ("--header", header)]
    done = execute(CAULK, "apis", "--spec", ROOT / "apis" / f"{api}.api", *options, "--", *flags)
    assert (done.returncode == 0) == ("fit the prototypes" in done.stdout)
    return [line for line in done.stderr.splitlines() if not re.search(allowed, line)]
