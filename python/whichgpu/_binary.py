"""Finds and runs the binary that the wheel installed."""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from ._errors import Error

STATUSES_WITH_A_REPORT = (0, 1, 3)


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


def report(flags: list[str]) -> dict[str, Any]:
    try:
        ran = subprocess.run([find(), "--json", *flags], input="", capture_output=True, encoding="utf-8", check=False)
    except OSError as error:
        raise Error(f"cannot run whichgpu: {error}") from error
    if ran.returncode not in STATUSES_WITH_A_REPORT or not ran.stdout:
        raise Error(ran.stderr.strip() or f"whichgpu ended with status {ran.returncode}")
    data: dict[str, Any] = json.loads(ran.stdout)
    return data
