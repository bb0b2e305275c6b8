#!/usr/bin/env python3
"""Prints the licences of the crates that are linked into whichgpu and its probes, and the credits of its tables."""

import argparse
import json
import os
import re
import subprocess
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parent.parent
CREDITS = REPOSITORY / "host/crates/core/data/CREDITS"
CARGO = os.environ.get("CARGO", "cargo")
WASM = "wasm32-unknown-unknown"
LICENCE_FILE = re.compile(r"(un)?licen[cs]e|copying|copyright|notice", re.IGNORECASE)


@dataclass(frozen=True, order=True)
class Crate:
    name: str
    version: str
    licence: str
    folder: Path

    def __str__(self) -> str:
        return f"{self.name} {self.version}"

    def licence_files(self) -> list[Path]:
        """Also those in its folders, where a crate keeps the C code or the data of others."""
        files = (path for path in self.folder.rglob("*") if path.is_file() and path.suffix != ".rs")
        return sorted(path for path in files if LICENCE_FILE.match(path.name))


def output_of(*command: str) -> str:
    return subprocess.run(command, cwd=REPOSITORY, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def linked_crates(target: str, roots_in: Path) -> set[Crate]:
    """The others' crates that are linked into the workspace's crates under a folder."""
    metadata = output_of(CARGO, "metadata", "--locked", "--format-version=1", f"--filter-platform={target}")
    packages = json.loads(metadata)["packages"]
    own = [package for package in packages if package["source"] is None]
    roots = [f"--package={package['name']}" for package in own if roots_in in Path(package["manifest_path"]).parents]
    # The metadata's own graph also has what only tests and build scripts switch on.
    tree = output_of(
        CARGO, "tree", "--locked", f"--target={target}", "--edges=normal,no-proc-macro", "--prefix=none", *roots
    )
    linked = {tuple(line.split()[:2]) for line in tree.splitlines()}
    return {
        Crate(package["name"], package["version"], package["license"], Path(package["manifest_path"]).parent)
        for package in packages
        if package not in own and (package["name"], f"v{package['version']}") in linked
    }


def users_by_text(crates: list[Crate]) -> dict[str, list[str]]:
    users: dict[str, list[str]] = defaultdict(list)
    for crate in crates:
        for path in crate.licence_files() or borrowed_files(crate, crates):
            name = path.relative_to(crate.folder).as_posix() if crate.folder in path.parents else "no file of its own"
            users[path.read_text(encoding="utf-8").strip("\n")].append(f"{crate} ({name})")
    return users


def borrowed_files(crate: Crate, crates: list[Crate]) -> list[Path]:
    """Apache's text names no owner, so another crate's copy serves. That is not so of MIT's or BSD's."""
    if crate.licence.startswith("Apache-2.0"):
        for other in crates:
            if other.licence == crate.licence and other.licence_files():
                return other.licence_files()
    sys.exit(f"{crate} has no licence file")


def print_section(heading: str, body: str) -> None:
    print("=" * 79, heading, "=" * 79, "", body, "", sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--target", help="the binary's target triple; by default this machine's")
    parser.add_argument("--probes", action="store_true", help="only what is linked into the probes")
    arguments = parser.parse_args()

    linked = linked_crates(WASM, REPOSITORY / "probes")
    subject = "whichgpu's probes"
    if not arguments.probes:
        target = arguments.target or output_of("rustc", "--print=host-tuple").strip()
        linked |= linked_crates(target, REPOSITORY / "host")
        subject = f"whichgpu for {target}, or into its probes"
        print_section("Sources of whichgpu's tables of chips", CREDITS.read_text(encoding="utf-8").strip())

    crates = sorted(linked)
    listed = [f"{crate}: {crate.licence}" for crate in crates]
    listed.append(f"The standard library of {output_of('rustc', '--version').strip()}: MIT OR Apache-2.0")
    print_section(f"Code that is linked into {subject}", "\n".join(listed))
    for text, users in users_by_text(crates).items():
        print_section("\n".join(users), text)


if __name__ == "__main__":
    main()
