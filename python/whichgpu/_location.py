"""Finds the binary that the wheel installed, or that a frozen application carries."""

from __future__ import annotations

import os
import shutil
import sys
import sysconfig
from pathlib import Path

from ._errors import Error

# The binary reads drop-ins from `../share`. Directly in a one-file application's folder, that would be /tmp/share.
FROZEN_FOLDER = "whichgpu/bin"


def find() -> str:
    is_frozen = getattr(sys, "frozen", False)
    folders = _frozen_folders() if is_frozen else _installed_folders()
    folders += map(Path, os.get_exec_path())
    name = "whichgpu.exe" if os.name == "nt" else "whichgpu"
    for folder in folders:
        if folder.is_absolute() and shutil.which(str(folder / name)):
            return str(folder / name)
    if is_frozen:
        raise Error(f"the whichgpu binary is missing; freeze the application with it, as {FROZEN_FOLDER}/{name}")
    raise Error("the whichgpu binary is missing; reinstall the package")


def _frozen_folders() -> list[Path]:
    """A freezer gives each module a path within the application's folder, even if no file is there."""
    return [Path(__file__).absolute().parent.parent / FROZEN_FOLDER]


def _installed_folders() -> list[Path]:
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
    return [*folders, Path(sysconfig.get_path("scripts"))]
