"""The Windows build under Wine, whose SetupAPI lists the devices that are planted in its registry.

Wine gives no bus address and no problem code; the recordings in tests/machines cover those.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path
from typing import Any, ClassVar

BINARY = os.environ["WHICHGPU_EXE"]
DISPLAY = "{4d36e968-e325-11ce-bfc1-08002be10318}"
UNKNOWN = "{4d36e97e-e325-11ce-bfc1-08002be10318}"
NETWORK = "{4d36e972-e325-11ce-bfc1-08002be10318}"
SYSTEM = r"HKEY_LOCAL_MACHINE\System\CurrentControlSet"
SERIAL = "5A3C9EFFFF71B2D400"

HIPINFO = """
--------------------------------------------------------------------------------
device#                           0
Name:                             AMD Radeon 780M
isIntegrated:                     1
gcnArchName:                      gfx1103
peers:
non-peers:                        device#0

memInfo.total:                    8.00 GB
memInfo.free:                     7.90 GB (99%)
"""


def string(text: str) -> str:
    """A string as a .reg file spells it."""
    return json.dumps(text, ensure_ascii=False)


def strings(*texts: str) -> str:
    """A list of strings as a .reg file spells it."""
    return "hex(7):" + ("\0".join(texts) + "\0\0").encode("utf-16-le").hex(",")


class Windows(unittest.TestCase):
    scratch: ClassVar[Path]
    environment: ClassVar[dict[str, str]]

    @classmethod
    def setUpClass(cls) -> None:
        cls.scratch = Path(tempfile.mkdtemp())
        cls.addClassCleanup(shutil.rmtree, cls.scratch)
        for folder in ("prefix", "bin"):
            (cls.scratch / folder).mkdir()
        cls.environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(cls.scratch),
            "LANG": "C.UTF-8",
            "WINEPREFIX": str(cls.scratch / "prefix"),
            "WINEPATH": f"Z:{cls.scratch}/bin".replace("/", "\\"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mscoree,mshtml=",
            "WHICHGPU_CONFIG_DIRS": "",
        }
        # Planted devices last only as long as this prefix's server.
        cls.prepare("wineserver", "--persistent")
        cls.addClassCleanup(cls.prepare, "wineserver", "--wait")
        cls.addClassCleanup(cls.prepare, "wineserver", "--kill")
        cls.prepare("wine", "wineboot", "--init")
        cls.compile("stand-in.c", "-o", "stand-in.exe")
        cls.compile("bcryptprimitives.c", "-shared", "-o", "bin/bcryptprimitives.dll")

    @classmethod
    def compile(cls, source: str, *options: str) -> None:
        cls.prepare("x86_64-w64-mingw32-gcc", str(Path(__file__).with_name(source)), *options)

    @classmethod
    def prepare(cls, *command: str) -> None:
        # Wine's services outlive the command, and would keep a pipe open.
        subprocess.run(command, env=cls.environment, cwd=cls.scratch, stdout=subprocess.DEVNULL, check=True)

    def edit_registry(self, *lines: str) -> None:
        text = "\n".join(["Windows Registry Editor Version 5.00", "", *lines, ""])
        (self.scratch / "edit.reg").write_text(text, encoding="utf-16")
        self.prepare("wine", "reg", "import", "edit.reg")

    def plant(
        self,
        device: str,
        description: str,
        driver: tuple[str, str] | None,
        pci_class: str | None = "0300",
        setup_class: str = DISPLAY,
    ) -> None:
        """Add a device until the test ends. `driver` is its service and its version."""
        key = rf"{SYSTEM}\Enum\{device}"
        lines = [
            rf"[{key}\{SERIAL}]",
            f'"ClassGUID"={string(setup_class)}',
            f'"DeviceDesc"={string(description)}',
            f'"HardwareID"={strings(device)}',
        ]
        if pci_class:
            lines.append('"CompatibleIDs"=' + strings(device.split("&")[0], rf"PCI\CC_{pci_class}"))
        if driver:
            service, version = driver
            driver_key = rf"{setup_class}\{service}"
            lines += [f'"Service"={string(service)}', f'"Driver"={string(driver_key)}']
            lines += [rf"[{SYSTEM}\Control\Class\{driver_key}]", f'"DriverVersion"={string(version)}']
        self.edit_registry(*lines)
        self.addCleanup(self.edit_registry, f"[-{key}]")

    def install(self, tool: str, output: str) -> None:
        program = self.scratch / "bin" / tool
        shutil.copy(self.scratch / "stand-in.exe", program)
        self.addCleanup(program.unlink)
        Path(f"{program}.txt").write_text(output)

    def whichgpu(self, *args: str) -> subprocess.CompletedProcess[str]:
        command = ["wine", BINARY, *args]
        return subprocess.run(
            command, env=self.environment, cwd=self.scratch, capture_output=True, encoding="utf-8", check=False
        )

    def gpus(self, *keys: str) -> list[tuple[Any, ...]]:
        return [tuple(gpu[key] for key in keys) for gpu in json.loads(self.whichgpu("--json").stdout)["gpus"]]

    def assert_answers(self, arch: str, *args: str) -> None:
        ran = self.whichgpu("arch", *args)
        self.assertEqual((ran.returncode, ran.stdout, ran.stderr), (0, f"{arch}\n", ""))

    def assert_starts_no_powershell(self) -> None:
        self.assertIn("windows-cim", self.whichgpu("explain").stdout.partition("were skipped:")[2])

    def test_other_devices_and_virtual_adapters_are_no_gpu(self) -> None:
        self.plant(r"PCI\VEN_8086&DEV_125C&REV_04", "Ethernet", ("e2fn", "2.1.4.3"), "0200", NETWORK)
        self.plant(r"ROOT\DISPLAY", "Virtual Display", ("WUDFRd", "1.2.3.4"), None)
        self.assertEqual(self.whichgpu("arch").returncode, 1)
        self.assert_starts_no_powershell()

    def test_a_card_is_named_without_any_tool(self) -> None:
        self.plant(r"PCI\VEN_10DE&DEV_2704&REV_A1", "NVIDIA GeForce RTX 4080", ("nvlddmkm", "32.0.15.7283"))
        self.assert_answers("sm_89", "--no-exec")
        self.assertEqual(
            self.gpus("name", "driver", "state", "source"),
            [("NVIDIA GeForce RTX 4080", "32.0.15.7283", "usable", "windows-devices")],
        )
        self.assert_starts_no_powershell()

    def test_the_basic_driver_is_no_driver_in_any_language(self) -> None:
        self.plant(r"PCI\VEN_1002&DEV_747E&REV_C8", "Базовый видеоадаптер", ("BasicDisplay", "10.0.26100.1"))
        ran = self.whichgpu("arch")
        self.assertEqual(ran.stdout, "gfx1101\n")
        self.assertIn("install the GPU's driver", ran.stderr)
        self.assertEqual(self.whichgpu("arch", "--usable").returncode, 1)
        self.assertIn("Базовый видеоадаптер", self.whichgpu("capture").stdout)

    def test_a_card_outside_the_display_class_is_found_by_its_ids(self) -> None:
        self.plant(r"PCI\VEN_10DE&DEV_1EB8&REV_A1", "3D-Videocontroller", None, "0302", UNKNOWN)
        self.assertEqual(self.gpus("arch", "state"), [("sm_75", "unreachable")])

    def test_hipinfo_does_not_hide_another_vendors_card(self) -> None:
        self.plant(r"PCI\VEN_1002&DEV_15BF&REV_C1", "AMD Radeon 780M", ("amdwddmg", "32.0.13031.3015"))
        self.plant(r"PCI\VEN_8086&DEV_E20C&REV_00", "Intel(R) Arc(TM) B570", ("igfxnd", "32.0.101.6559"))
        self.install("hipInfo.exe", HIPINFO)
        self.assert_answers("bmg-g21")
        self.assertEqual(self.gpus("arch", "source"), [("gfx1103", "hipinfo"), ("bmg-g21", "windows-devices")])

    def test_a_gpu_partition_is_never_no_gpu(self) -> None:
        self.plant(r"PCI\VEN_1414&DEV_008E&REV_00", "Virtual Render Driver", ("VirtualRender", "10.0.26100.1"), "0302")
        for args in (["arch"], ["arch", "--vendor", "nvidia"]):
            ran = self.whichgpu(*args)
            self.assertEqual(ran.returncode, 3)
            self.assertIn("Hyper-V shares a GPU", ran.stderr)
        self.assert_starts_no_powershell()

    def test_a_display_adapter_off_the_bus_is_never_no_gpu(self) -> None:
        self.plant(r"ACPI\QCOM0C36", "Qualcomm(R) Adreno(TM) X1-85 GPU", ("QCDX", "31.0.82.0"), None)
        self.assertEqual(self.whichgpu("arch").returncode, 3)

    def test_a_recording_replays_without_serial_numbers(self) -> None:
        self.plant(r"PCI\VEN_10DE&DEV_2B85&REV_A1", "NVIDIA GeForce RTX 5090", ("nvlddmkm", "32.0.15.7283"), None)
        recording = self.whichgpu("capture").stdout
        self.assertNotIn(SERIAL, recording)
        (self.scratch / "recording.json").write_text(recording, encoding="utf-8")
        self.doCleanups()
        self.assert_answers("sm_120", "--from", "recording.json")
