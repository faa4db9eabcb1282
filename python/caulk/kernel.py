"""`python -m caulk.kernel` installs a Jupyter kernel that runs this Python under the checker."""

import argparse
import json
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path

from ._launch import under_checker

__all__: list[str] = []


def main() -> None:
    parser = argparse.ArgumentParser(
        prog="python -m caulk.kernel",
        description="Install a Jupyter kernel that runs under caulk.",
        epilog="Other options, such as --dry and --torch-cpu, are passed to 'caulk run'.",
        allow_abbrev=False,
    )
    parser.add_argument("--name", default="caulk", help="the kernel's name (default: caulk)")
    parser.add_argument(
        "--sys-prefix", action="store_true", help="install for this environment, not the user"
    )
    arguments, options = parser.parse_known_args()
    if not find_spec("ipykernel"):
        sys.exit("caulk: the kernel needs ipykernel; install it with 'pip install ipykernel'")
    # A wrong option would otherwise show only as a kernel that dies.
    if status := subprocess.call(under_checker(options, [sys.executable, "-c", ""])):
        sys.exit(status)
    from jupyter_client.kernelspec import KernelSpecManager

    kernel = [sys.executable, "-m", "ipykernel_launcher", "-f", "{connection_file}"]
    spec = {
        "argv": under_checker(options, [*kernel, "--IPKernelApp.extra_extensions=caulk"]),
        "display_name": f"Python ({arguments.name})",
        "language": "python",
        # A signal to the kernel's process group would arrive twice.
        "interrupt_mode": "message",
    }
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o755)
        Path(folder, "kernel.json").write_text(json.dumps(spec, indent=1))
        prefix = sys.prefix if arguments.sys_prefix else None
        try:
            place = KernelSpecManager().install_kernel_spec(folder, arguments.name, not prefix, prefix=prefix)
        except (OSError, ValueError) as error:
            sys.exit(f"caulk: cannot install the kernel: {error}")
    print(f"Installed the kernel '{spec['display_name']}' in {place}. Begin a cell with %%caulk to check it.")


if __name__ == "__main__":
    main()
