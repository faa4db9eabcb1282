"""Copies the libraries that an installed caulk needs from a conda environment, with their licences.

They stay shared libraries, so that a user can replace them, as the LGPL of elfutils requires.
Usage: bundle.py COMMAND ENVIRONMENT AGENT_FOLDER PREFIX
"""

import json
import re
import shutil
import subprocess
import sys
from pathlib import Path
from typing import Any

SYSTEM_TERMINFO = b"/etc/terminfo:/lib/terminfo:/usr/share/terminfo"
LOADED_LATER = ["libcapstone.so.5"]
GPL_3 = Path("/usr/share/common-licenses/GPL-3")
LGPL_2 = Path("/usr/share/common-licenses/LGPL-2.1")
LINKED_IN = ["libiberty", "libcsv"]

NOTICE = """\
The libraries in caulk/bundled are conda-forge's builds of the packages below. Only the caulk command
loads them, and each may be replaced by another build of the same name. They are unchanged, except that
two texts in libtinfow make it find the system's descriptions of terminals. Each package's folder here holds
its licence and, where that is the LGPL, the recipe and patches from which it was built.

The caulk command also holds the demanglers of GNU libiberty, and caulk-replay holds libcsv. They are from
Debian's libiberty-dev and libcsv-dev, under the LGPL 2.1 or later. To link with another build of them, run
`make dist` in caulk's source.
"""


def needs_of(file: Path) -> list[str]:
    listing = subprocess.run(["readelf", "-d", file], capture_output=True, text=True, check=True).stdout
    return re.findall(r"\(NEEDED\).*\[(.*)\]", listing)


def libraries_for(command: Path, environment: Path) -> set[str]:
    """Those that the environment lacks are glibc's."""
    found: set[str] = set()
    waiting = needs_of(command) + LOADED_LATER
    while waiting:
        name = waiting.pop()
        if name not in found and (environment / "lib" / name).exists():
            found.add(name)
            waiting += needs_of(environment / "lib" / name)
    return found


def relocated(library: bytes, environment: Path) -> bytes:
    """conda's ncurses looks for share/terminfo/78/xterm in its environment. A system has x/xterm.

    Each text is replaced in place; conda has left zeroes after its folder's name.
    """
    texts = {bytes(environment / "share/terminfo"): SYSTEM_TERMINFO, b"%s/./%02x/%s": b"%s/./%c/%s"}
    for old, new in texts.items():
        size = max(len(old), len(new)) + 1
        library = library.replace(old.ljust(size, b"\0"), new.ljust(size, b"\0"))
    if bytes(environment) in library:
        sys.exit(f"a bundled library would still name {environment}")
    return library


def credit(package: dict[str, Any], folder: Path) -> str:
    info = Path(package["extracted_package_dir"]) / "info"
    shutil.copytree(info / "licenses", folder / package["name"])
    entry = f"\n{package['name']} {package['version']} ({package['build']}): {package['license']}\n"
    if "GPL" not in package["license"]:
        return entry
    # The LGPL is a list of additions to the GPL.
    shutil.copy(GPL_3, folder / package["name"])
    shutil.copytree(info / "recipe", folder / package["name"] / "recipe")
    return entry + f"  Its source is named in {package['name']}/recipe.\n"


def bundle(command: Path, environment: Path, folder: Path, prefix: Path) -> None:
    names = libraries_for(command, environment)
    libraries, licences = folder / "bundled", prefix / "share/doc/caulk/bundled"
    libraries.mkdir()
    for name in names:
        (libraries / name).write_bytes(relocated((environment / "lib" / name).read_bytes(), environment))

    notice = NOTICE
    for record in sorted(environment.glob("conda-meta/*.json")):
        package = json.loads(record.read_text())
        provided = {name for name in names if f"lib/{name}" in package["files"]}
        if provided:
            notice += credit(package, licences) + f"  {', '.join(sorted(provided))}\n"
            names -= provided
    if names:
        sys.exit(f"no package, and so no licence, is known for {', '.join(names)}")
    for name in LINKED_IN:
        (licences / name).mkdir()
        for text in (Path(f"/usr/share/doc/{name}-dev/copyright"), LGPL_2):
            shutil.copy(text, licences / name)
    (licences / "NOTICE").write_text(notice)


if __name__ == "__main__":
    bundle(Path(sys.argv[1]), Path(sys.argv[2]).resolve(), Path(sys.argv[3]), Path(sys.argv[4]))
