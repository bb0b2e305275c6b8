"""Tells PyInstaller, through the entry point `pyinstaller40`, where this package's hook is."""

from __future__ import annotations

from pathlib import Path


def hook_folders() -> list[str]:
    return [str(Path(__file__).absolute().parent)]
