#!/usr/bin/env python3
"""Rebuilds the catalog's tables and the probes' version lists. docs/packaging.md describes the input."""

from __future__ import annotations

import argparse
import csv
import re
import sys
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

Row = dict[str, str]

DEVICES = "host/crates/core/data/devices.tsv"
CHIPS = "host/crates/core/data/chips.tsv"
CODE_NAMES = "host/crates/core/data/code-names.tsv"
CUDA_RELEASES = "host/crates/core/data/cuda-releases.tsv"
ROCM_RELEASES = "host/crates/core/data/rocm-releases.tsv"
GRAPHICS_CORES = "probes/pci-sysfs/src/graphics_core.rs"
INTEL_VERSIONS = "probes/sdk/src/intel.rs"

DEVICES_HEAD = """\
# PCI id to chip. packaging/rebuild_tables.py writes this file. Tab-separated and sorted; "-" is unknown.
# name is the id's only known product, or a list of its products. products are names by PCI revision.
# speed is a model-labelled guess that orders NVIDIA's dies; higher is faster.
# AMD: the Linux kernel, ROCr, GPUOpen device_info, rocprofiler-compute; names from libdrm and pci.ids.
# NVIDIA: pci.ids and NVIDIA's open-gpu-kernel-modules; die to compute capability is model-labelled.
# Intel: intel/compute-runtime, the Linux kernel and pci.ids; the kind is model-labelled.
"""
CHIPS_HEAD = """\
# Chip to family, generic target, kind and wavefront size. packaging/rebuild_tables.py writes this file.
# Tab-separated and sorted; "-" is unknown or varies. dropped: the vendor's newest toolkit no longer builds for it.
# AMD: LLVM's AMDGPUUsage, ROCr and TheRock. NVIDIA and Intel: model-labelled.
"""
CODE_NAMES_HEAD = """\
# The name of a die, in lower case and without punctuation, to chip. packaging/rebuild_tables.py writes this file.
# "-" is a name of several chips. The sources are those of devices.tsv; some of AMD's names are model-labelled.
"""
CUDA_RELEASES_HEAD = """\
# The releases of CUDA. packaging/rebuild_tables.py writes this file. Tab-separated; "-" is unknown.
# From NVIDIA's release notes, CUDA.jl and ptxas; the newest branches are from users' nvidia-smi headers.
"""
ROCM_RELEASES_HEAD = """\
# The releases of ROCm. packaging/rebuild_tables.py writes this file. Tab-separated; "-" is none and "?" unknown.
# From ROCr's isa.cpp at each tag, AMD's compatibility matrix and TheRock's lists of targets.
"""

# What pci.ids calls the dies for which the reference has only the kernel's name. Model-labelled.
AMD_CODE_NAMES = {
    "polaris10": ["ellesmere", "polaris20"],
    "polaris11": ["baffin"],
    "polaris12": ["lexa"],
    "vegam": ["polaris22"],
    "raven": ["picasso"],
    "renoir": ["lucienne", "cezanne", "barcelo"],
    "siennacichlid": ["navi21"],
    "navyflounder": ["navi22"],
    "dimgreycavefish": ["navi23"],
    "beigegoby": ["navi24"],
    "yellowcarp": ["rembrandt"],
}
# pci.ids also gives these names to later chips.
SHARED_CODE_NAMES = {"coffeelake"}

AMD_KINDS = {"dGPU": "discrete", "APU": "integrated", "both": "-", "unconfirmed": "-"}
# compute-runtime no longer lists Gen8, Gen9 and Gen11.
OLDEST_SUPPORTED_INTEL_GENERATION = 12

# Family and kind of the targets that have no PCI id or are not cards. Any other is a card of its ids' family.
NVIDIA_CHIPS = {
    "sm_32": ("Kepler", "integrated"),
    "sm_53": ("Maxwell", "integrated"),
    "sm_62": ("Pascal", "integrated"),
    "sm_72": ("Volta", "integrated"),
    "sm_87": ("Ampere", "integrated"),
    "sm_88": ("Ampere", "-"),
    "sm_101": ("Blackwell", "integrated"),
    "sm_110": ("Blackwell", "integrated"),
    "sm_121": ("Blackwell", "integrated"),
}
# CUDA 13 builds for Thor under another name.
NVIDIA_RENAMED = {"sm_101": "sm_110"}
# The reference gives one product for each of these ids, which pci.ids or users' reports show to be several.
NVIDIA_SHARED_IDS = {
    "1e30": "Quadro RTX 6000/8000",
    "1e78": "Quadro RTX 6000/8000",
    "2342": "NVIDIA GH200",
    "25b6": "NVIDIA A2 / NVIDIA A16",
}
NVIDIA_PLACEHOLDER = re.compile(r"Dev ?ID|INT SKU|(Desktop|Graphics) Device|Generic-GPU")
# CUDA does not publish its order. These model-labelled figures are about the whole die's multiprocessors times GHz,
# less a quarter for GP100, Volta and Turing, whose multiprocessors are half as wide.
NVIDIA_SPEEDS = {
    **{"GK208": 1, "GK107": 2, "GK106": 5, "GK104": 8, "GK110": 13, "GK180": 13, "GK210": 13},
    **{"GM108": 3, "GM107": 6, "GM206": 10, "GM204": 19, "GM200": 26},
    **{"GP108": 4, "GP107": 9, "GP106": 17, "GP104": 35, "GP102": 48, "GP100": 67, "GV100": 96},
    **{"TU117": 20, "TU116": 32, "TU106": 45, "TU104": 65, "TU102": 86},
    **{"GA107": 36, "GA106": 53, "GA104": 84, "GA103": 100, "GA102": 147, "GA100": 180},
    **{"AD107": 59, "AD106": 90, "AD104": 156, "AD103": 200, "AD102": 360, "GH100": 285},
    **{"GB207": 52, "GB206": 92, "GB205": 125, "GB203": 220, "GB202": 460},
    **{"GB10B": 31, "GB20B": 115, "GB100": 315, "GB110": 325, "GR100": 500},
}


class Device(NamedTuple):
    vendor: str
    id: str
    chip: str
    kind: str = "-"
    speed: str = "-"
    name: str = "-"
    products: str = "-"


class Chip(NamedTuple):
    chip: str
    family: str
    generic: str
    kind: str
    wavefront: str
    dropped: str


class Reference:
    def __init__(self, folder: Path) -> None:
        self.amd_ids = read_table(folder / "amd-pci-ids.tsv")
        self.amd_processors = read_table(folder / "amd-processors.tsv")
        self.amd_cores = read_table(folder / "amd-gc-versions.tsv")
        self.rocm_releases = read_table(folder / "rocm-releases.tsv")
        self.nvidia_ids = read_table(folder / "nvidia-pci-ids.tsv")
        self.cuda_releases = read_table(folder / "cuda-releases.tsv")
        self.intel_ids = read_table(folder / "intel-pci-ids.tsv")


def read_table(path: Path) -> list[Row]:
    lines = [line for line in path.read_text(encoding="utf-8").splitlines() if not line.startswith("#")]
    rows = list(csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE))
    for row in rows:
        if None in row or not all(row.values()):
            raise ValueError(f"{path}: the row for {next(iter(row.values()))} has a cell too many, or an empty one")
    return rows


def pci_id(row: Row) -> str:
    return f"{int(row['device_id'], 16):04x}"


def listed(cell: str) -> set[str]:
    return set(cell.split(",")) - {"-", "unconfirmed"}


def newest_list(releases: list[Row], column: str) -> set[str]:
    """The releases are oldest first, and some state no list."""
    return [listed(row[column]) for row in releases if listed(row[column])][-1]


def yes_or_no(holds: bool) -> str:
    return "yes" if holds else "no"


def amd_devices(reference: Reference) -> Iterator[Device]:
    for row in reference.amd_ids:
        products = row["names_by_revision"]
        names = {entry.partition("=")[2] for entry in products.split(";")}
        is_one_of_several = len(names) > 1 and row["product"] in names
        name = "-" if is_one_of_several else row["product"]
        products = "-" if names == {name} else products
        yield Device("amd", pci_id(row), row["gfx"], AMD_KINDS[row["kind"]], name=name, products=products)


def amd_chips(reference: Reference) -> Iterator[Chip]:
    current = newest_list(reference.rocm_releases, "targets")
    once_known = {gfx for row in reference.rocm_releases for gfx in listed(row["targets"] + "," + row["runtime_adds"])}
    oldest = min(int(row["gfx_target_version"]) for row in reference.amd_processors if row["gfx"] in current)
    for row in reference.amd_processors:
        # A chip that no release has named yet is new, not dropped.
        dropped = row["gfx"] not in current and (row["gfx"] in once_known or int(row["gfx_target_version"]) < oldest)
        generic = row["generic"].replace("unconfirmed", "-")
        wavefront = "-" if "wavefront unconfirmed" in row["note"] else row["wavefront"]
        yield Chip(row["gfx"], row["family"], generic, AMD_KINDS[row["kind"]], wavefront, yes_or_no(dropped))


def nvidia_devices(reference: Reference) -> Iterator[Device]:
    for row in reference.nvidia_ids:
        name = "-" if NVIDIA_PLACEHOLDER.search(row["name"]) else NVIDIA_SHARED_IDS.get(pci_id(row), row["name"])
        speed = NVIDIA_SPEEDS.get(row["chip"]) if row["arch"] != "-" else None
        yield Device("nvidia", pci_id(row), row["arch"], speed=str(speed or "-"), name=name)


def nvidia_chips(reference: Reference) -> Iterator[Chip]:
    current = {f"sm_{number}" for number in newest_list(reference.cuda_releases, "architectures")}
    once_known = {f"sm_{number}" for row in reference.cuda_releases for number in listed(row["architectures"])}
    cards = {row["arch"]: (row["family"], "discrete") for row in reference.nvidia_ids if row["arch"] != "-"}
    for name, (family, kind) in (cards | NVIDIA_CHIPS).items():
        dropped = name in once_known and NVIDIA_RENAMED.get(name, name) not in current
        yield Chip(name, family, "-", kind, "32", yes_or_no(dropped))


def intel_devices(reference: Reference) -> Iterator[Device]:
    for row in reference.intel_ids:
        yield Device("intel", pci_id(row), row["arch"], row["kind"], name=row["name"])


def intel_version(row: Row) -> tuple[int, ...]:
    return tuple(int(part) for part in row["ip_version"].split(".")[:2])


def intel_chips(reference: Reference) -> set[Chip]:
    def chip(row: Row) -> Chip:
        dropped = intel_version(row)[0] < OLDEST_SUPPORTED_INTEL_GENERATION
        return Chip(row["arch"], row["platform"], "-", row["kind"], "-", yes_or_no(dropped))

    return {chip(row) for row in reference.intel_ids if row["arch"] != "-"}


def intel_versions(reference: Reference) -> dict[tuple[int, ...], str]:
    """Where a development board shares a version, the name with the most ids has it."""
    counts = Counter((intel_version(row), row["arch"]) for row in reference.intel_ids if row["arch"] != "-")
    return dict(pair for pair, _ in reversed(counts.most_common()))


def graphics_cores(reference: Reference) -> dict[tuple[int, ...], str]:
    parts = ("gc_major", "gc_minor", "gc_revision")
    return {tuple(int(row[part]) for part in parts): row["gfx"] for row in reference.amd_cores}


def code_names(reference: Reference) -> Iterator[tuple[str, str, str]]:
    dies = [("amd", row["chip"], row["gfx"]) for row in reference.amd_ids]
    dies += [("nvidia", row["chip"], row["arch"]) for row in reference.nvidia_ids if row["arch"] != "-"]
    dies += [("intel", name, row["arch"]) for row in reference.intel_ids for name in row["platform"].split(" / ")]
    chips: defaultdict[tuple[str, str], set[str]] = defaultdict(set)
    for vendor, die, chip in dies:
        name = re.sub(r"[^a-z0-9]", "", die.lower())
        for spelling in [name, *AMD_CODE_NAMES.get(name, [])] if name else []:
            chips[vendor, spelling].add(chip)
    for (vendor, name), found in chips.items():
        yield vendor, name, found.pop() if len(found) == 1 and name not in SHARED_CODE_NAMES else "-"


def cuda_releases(reference: Reference) -> str:
    columns = ("cuda", "branch", "ptx", "min_driver_linux", "min_driver_windows")

    def cells(row: Row) -> tuple[str, ...]:
        targets = ",".join(f"sm_{number}" for number in row["architectures"].split(",") if number.isdigit())
        return (*(row[column] for column in columns), targets or "-")

    return table(CUDA_RELEASES_HEAD, (*columns, "targets"), map(cells, reference.cuda_releases))


def rocm_releases(reference: Reference) -> str:
    def cells(row: Row) -> tuple[str, ...]:
        adds, targets = row["runtime_adds"].replace("unconfirmed", "?"), row["targets"].replace("unconfirmed", "-")
        return row["rocm"], row["generic_and_spirv"], adds, targets

    columns = ("rocm", "generic_and_spirv", "runtime_adds", "targets")
    return table(ROCM_RELEASES_HEAD, columns, map(cells, reference.rocm_releases))


def unconfirmed_ids(reference: Reference) -> str:
    ids = {
        "AMD": [row for row in reference.amd_ids if row["note"].startswith("unconfirmed")],
        "NVIDIA": [row for row in reference.nvidia_ids if row["note"].startswith("unconfirmed")],
        "Intel": [row for row in reference.intel_ids if row["listed_by"] == "kernel" and row["arch"] != "-"],
    }
    return "".join(f"# Unconfirmed chips, {vendor}: {' '.join(map(pci_id, rows))}\n" for vendor, rows in ids.items())


def table(head: str, columns: tuple[str, ...], rows: Iterable[tuple[str, ...]]) -> str:
    """Sorted, because the catalog finds a row by bisection."""
    return "".join([head, "# " + "\t".join(columns) + "\n", *sorted("\t".join(row) + "\n" for row in rows)])


def with_match_arms(source: Path, names: dict[tuple[int, ...], str]) -> str:
    arms = "".join(f'        {version} => "{name}",\n' for version, name in sorted(names.items()))
    text, count = re.subn(r"(?m)(^        \(\d.*\n)+", lambda _: arms, source.read_text(encoding="utf-8"))
    if count != 1:
        raise ValueError(f"{source} should have one list of versions")
    return text


def check(devices: list[Device], chips: list[Chip], other_names: Iterable[str]) -> None:
    keys = Counter([f"{device.vendor} {device.id}" for device in devices] + [chip.chip for chip in chips])
    for key, count in keys.items():
        if count > 1:
            raise ValueError(f"{key} is listed {count} times")
    for name in sorted({device.chip for device in devices}.union(other_names) - {"-"}):
        if not re.fullmatch(r"[a-z][a-z0-9_.-]*", name):
            raise ValueError(f"{name!r} is not the name of an architecture")
        if name not in keys:
            raise ValueError(f"{name} is missing from amd-processors.tsv")


def rebuilt_files(reference: Reference, repository: Path) -> dict[str, str]:
    devices = [*amd_devices(reference), *nvidia_devices(reference), *intel_devices(reference)]
    chips = [*amd_chips(reference), *nvidia_chips(reference), *intel_chips(reference)]
    cores = graphics_cores(reference)
    check(devices, chips, cores.values())
    return {
        DEVICES: table(DEVICES_HEAD + unconfirmed_ids(reference), Device._fields, devices),
        CHIPS: table(CHIPS_HEAD, Chip._fields, chips),
        CODE_NAMES: table(CODE_NAMES_HEAD, ("vendor", "name", "chip"), code_names(reference)),
        CUDA_RELEASES: cuda_releases(reference),
        ROCM_RELEASES: rocm_releases(reference),
        GRAPHICS_CORES: with_match_arms(repository / GRAPHICS_CORES, cores),
        INTEL_VERSIONS: with_match_arms(repository / INTEL_VERSIONS, intel_versions(reference)),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("reference", type=Path, help="the folder of reference tables")
    parser.add_argument("--repository", type=Path, default=Path(__file__).resolve().parents[1], help="the checkout")
    parser.add_argument("--check", action="store_true", help="write nothing, and exit 1 if a file is out of date")
    arguments = parser.parse_args()
    try:
        reference = Reference(arguments.reference)
        files = rebuilt_files(reference, arguments.repository)
    except KeyError as error:
        parser.error(f"a column is missing, or a kind is unknown: {error}")
    except (OSError, ValueError) as error:
        parser.error(str(error))

    status = 0
    for name, text in files.items():
        path = arguments.repository / name
        if path.exists() and path.read_text(encoding="utf-8") == text:
            continue
        if arguments.check:
            print(f"{name} is out of date")
            status = 1
        else:
            path.write_bytes(text.encode())
            print(f"rebuilt {name}")
    dies = {row["chip"] for row in reference.nvidia_ids if row["arch"] != "-"}
    for die in sorted(dies.difference(NVIDIA_SPEEDS)):
        print(f"warning: {die} has no entry in NVIDIA_SPEEDS, so its place in CUDA's order is unknown", file=sys.stderr)
    return status


if __name__ == "__main__":
    sys.exit(main())
