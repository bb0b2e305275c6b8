"""Has PyInstaller carry the binary along. The wheel installs it outside the package, where PyInstaller never looks."""

from __future__ import annotations

from whichgpu._location import FROZEN_FOLDER, find

binaries: list[tuple[str, str]] = [(find(), FROZEN_FOLDER)]
