"""Finds the binary that the wheel installed."""

from __future__ import annotations

import os
import shutil
import sysconfig
from pathlib import Path

from ._errors import Error


def find() -> str:
    """Look where this package was installed first, since that environment need not be active."""
    site = Path(__file__).absolute().parent.parent
    folders = [
        site / "bin",  # pip install --target
        site.parent.parent.parent / "bin",  # PREFIX/lib/pythonX.Y/site-packages
        site.parent.parent / "Scripts",  # PREFIX\Lib\site-packages
        site.parent / "Scripts",  # pip install --user, on Windows
    ]
    # Anywhere else, such as a checkout, those would be strangers' folders.
    folders = folders if site.name in ("site-packages", "dist-packages") else folders[:1]
    folders += map(Path, [sysconfig.get_path("scripts"), *os.get_exec_path()])
    name = "whichgpu.exe" if os.name == "nt" else "whichgpu"
    for folder in folders:
        if folder.is_absolute() and shutil.which(str(folder / name)):
            return str(folder / name)
    raise Error("the whichgpu binary is missing; reinstall the package")
