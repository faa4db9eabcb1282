"""scikit-build-core's back end, with a manylinux tag.

The wheel brings every library but glibc, so it runs wherever that is as new as the one that it was built for.
"""

import os
import platform

from scikit_build_core.build import *  # noqa: F403

library, version = platform.libc_ver()
if library == "glibc":
    # `make wheel` sets it, since it builds for an older glibc.
    os.environ.setdefault("_PYTHON_HOST_PLATFORM", f"manylinux_{version}_{platform.machine()}")
