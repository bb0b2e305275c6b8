"""Runs packaging/rebuild_tables.py on a few made-up rows, into a scratch checkout."""

import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
DEVICES = "host/crates/core/data/devices.tsv"
CHIPS = "host/crates/core/data/chips.tsv"
CODE_NAMES = "host/crates/core/data/code-names.tsv"
CUDA_RELEASES = "host/crates/core/data/cuda-releases.tsv"
ROCM_RELEASES = "host/crates/core/data/rocm-releases.tsv"
GRAPHICS_CORES = "probes/pci-sysfs/src/graphics_core.rs"
INTEL_VERSIONS = "probes/sdk/src/intel.rs"
REFERENCE = {
    "amd-pci-ids": [
        "device_id|gfx|kind|product|note|names_by_revision|chip",
        "0xaa02|gfx1400|APU|Only|unconfirmed: by name|c0=Only|New 1",
        "0xaa01|gfx900|dGPU|Big|-|c0,c1=Big;c2=Small|-",
    ],
    "amd-processors": [
        "gfx|gfx_target_version|family|generic|kind|wavefront|note",
        "gfx600|60000|Old|-|dGPU|64|-",
        "gfx900|90000|Kept|gfx9-generic|both|64|-",
        "gfx940|90400|Withdrawn|-|APU|64|-",
        "gfx1400|140000|New|unconfirmed|APU|32|wavefront unconfirmed",
    ],
    "amd-gc-versions": ["gc_major|gc_minor|gc_revision|gfx", "14|0|1|gfx1400", "9|0|1|gfx900"],
    "rocm-releases": [
        "rocm|generic_and_spirv|targets|runtime_adds",
        "5.0|no|unconfirmed|gfx940",
        "6.0|no|gfx900|-",
        "7.0|yes|unconfirmed|unconfirmed",
    ],
    "nvidia-pci-ids": [
        "# A comment",
        "device_id|chip|family|arch|name|note",
        "bb01|GP108|Pascal|sm_61|Slow|-",
        "bb02|GX100|Next|sm_140|Reserved Dev ID A|-",
    ],
    "cuda-releases": [
        "cuda|branch|ptx|min_driver_linux|min_driver_windows|architectures",
        "12.9|575|8.8|525.60.13|527.41|61,101,101a,110",
        "13.0|580|9.0|580|580|110",
        "13.1|590|9.1|-|-|-",
    ],
    "intel-pci-ids": [
        "device_id|platform|arch|ip_version|kind|name|listed_by",
        "cc01|Board|xx-sdv|40.1|discrete|-|runtime",
        "cc02|Next|xx|40.1.4|discrete|Arc X|runtime",
        "cc03|Next|xx|40.1|discrete|-|kernel",
        "cc04|Old|old|9.0|integrated|-|runtime",
        "cc05|Older|-|-|integrated|-|kernel",
    ],
}


class RebuildTables(unittest.TestCase):
    def setUp(self) -> None:
        self.folder = Path(tempfile.mkdtemp())
        self.addCleanup(shutil.rmtree, self.folder)
        for name in (DEVICES, CHIPS, GRAPHICS_CORES, INTEL_VERSIONS):
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, self.folder / name)
        for name, rows in REFERENCE.items():
            self.write_table(name, rows)

    def write_table(self, name: str, rows: list[str]) -> None:
        (self.folder / f"{name}.tsv").write_text("\n".join(rows).replace("|", "\t") + "\n")

    def rebuild(self, *flags: str) -> subprocess.CompletedProcess[str]:
        script = REPOSITORY / "packaging/rebuild_tables.py"
        command = [sys.executable, str(script), str(self.folder), "--repository", str(self.folder), *flags]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def read(self, name: str) -> str:
        return (self.folder / name).read_text().replace("\t", "|")

    def rows(self, name: str) -> list[str]:
        return [line for line in self.read(name).splitlines() if not line.startswith("#")]

    def arms(self, name: str) -> list[str]:
        return [line.strip() for line in self.read(name).splitlines() if '=> "' in line]

    def test_a_new_chip_reaches_every_table(self) -> None:
        ran = self.rebuild()
        self.assertEqual(ran.returncode, 0, ran.stderr)
        self.assertIn("GX100 has no entry", ran.stderr)
        devices = [
            "amd|aa01|gfx900|discrete|-|-|c0,c1=Big;c2=Small",
            "amd|aa02|gfx1400|integrated|-|Only|-",
            "intel|cc01|xx-sdv|discrete|-|-|-",
            "intel|cc02|xx|discrete|-|Arc X|-",
            "intel|cc03|xx|discrete|-|-|-",
            "intel|cc04|old|integrated|-|-|-",
            "intel|cc05|-|integrated|-|-|-",
            "nvidia|bb01|sm_61|-|4|Slow|-",
            "nvidia|bb02|sm_140|-|-|-|-",
        ]
        self.assertEqual(self.rows(DEVICES), devices)
        self.assertIn("Unconfirmed chips, AMD: aa02\n", self.read(DEVICES))
        for row in ("gfx1400|New|-|integrated|-|no", "sm_140|Next|-|discrete|32|no", "xx|Next|-|discrete|-|no"):
            self.assertIn(row, self.rows(CHIPS))
        self.assertLessEqual({"amd|new1|gfx1400", "nvidia|gx100|sm_140", "intel|next|xx"}, set(self.rows(CODE_NAMES)))
        self.assertEqual(self.rows(CUDA_RELEASES)[0], "12.9|575|8.8|525.60.13|527.41|sm_61,sm_101,sm_110")
        self.assertEqual(self.rows(ROCM_RELEASES), ["5.0|no|gfx940|-", "6.0|no|-|gfx900", "7.0|yes|?|-"])
        self.assertEqual(self.arms(GRAPHICS_CORES), ['(9, 0, 1) => "gfx900",', '(14, 0, 1) => "gfx1400",'])
        self.assertEqual(self.arms(INTEL_VERSIONS), ['(9, 0) => "old",', '(40, 1) => "xx",'])

    def test_old_chips_are_dropped_but_not_new_or_renamed_ones(self) -> None:
        self.rebuild()
        dropped = [row.split("|")[0] for row in self.rows(CHIPS) if row.endswith("|yes")]
        self.assertEqual(dropped, ["gfx600", "gfx940", "old", "sm_61"])

    def test_check_writes_nothing_and_passes_only_after_a_rebuild(self) -> None:
        before = self.read(DEVICES)
        self.assertEqual((self.rebuild("--check").returncode, self.read(DEVICES)), (1, before))
        self.rebuild()
        self.assertEqual(self.rebuild("--check").returncode, 0)

    def test_a_faulty_table_is_named_and_nothing_is_written(self) -> None:
        before = self.read(DEVICES)
        faults = {
            "0xaa01|gfx900|dGPU|-|-|-|-": "amd aa01 is listed 2 times",
            "0xaa03|gfx1500|dGPU|-|-|-|-": "gfx1500 is missing",
            '0xaa03|gfx"|dGPU|-|-|-|-': "not the name of an architecture",
            "0xaa03|gfx900|card|-|-|-|-": "a kind is unknown",
            "0xaa03|gfx900": "the row for 0xaa03",
        }
        for row, cause in faults.items():
            self.write_table("amd-pci-ids", [*REFERENCE["amd-pci-ids"], row])
            ran = self.rebuild()
            self.assertEqual((ran.returncode, self.read(DEVICES)), (2, before))
            self.assertIn(cause, ran.stderr)
