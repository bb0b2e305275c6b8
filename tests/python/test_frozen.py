"""Does with the hook what PyInstaller does, and runs the package as a frozen application lays it out."""

import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
BINARY = os.environ.get("WHICHGPU_BINARY", REPOSITORY / "target/debug/whichgpu")
ENTRY_POINT = re.compile(r'^\[project\.entry-points\.pyinstaller40\]\nhook-dirs = "(.+):(.+)"$', re.MULTILINE)
RUN_HOOK = """
import importlib, json, runpy
[folder] = importlib.import_module({module!r}).{function}()
print(json.dumps(runpy.run_path(folder + "/hook-whichgpu.py")["binaries"]))
"""
APPLICATION = """
import sys
sys.frozen = True
import whichgpu
try:
    print(whichgpu.arch(from_=sys.argv[1]))
except whichgpu.Error as error:
    print(error)
"""


class Frozen(unittest.TestCase):
    def setUp(self):
        self.folder = Path(tempfile.mkdtemp()).resolve()
        self.addCleanup(shutil.rmtree, self.folder)
        self.prefix = self.folder / "prefix"
        self.site = self.prefix / "lib/python3/site-packages"
        self.application = self.folder / "dist/_internal"
        for folder in self.site, self.application:
            shutil.copytree(REPOSITORY / "python/whichgpu", folder / "whichgpu")
        (self.prefix / "bin").mkdir()
        shutil.copy(BINARY, self.prefix / "bin/whichgpu")

    def python(self, folder, code, *arguments):
        ran = subprocess.run(
            [sys.executable, "-S", "-c", code, *arguments],
            env={"PATH": "/nonexistent", "PYTHONPATH": str(folder), "WHICHGPU_CONFIG_DIRS": ""},
            cwd=self.folder,
            capture_output=True,
            text=True,
        )
        self.assertEqual((ran.returncode, ran.stderr), (0, ""))
        return ran.stdout.strip()

    def binaries_of_the_hook(self):
        module, function = ENTRY_POINT.search((REPOSITORY / "pyproject.toml").read_text()).groups()
        return json.loads(self.python(self.site, RUN_HOOK.format(module=module, function=function)))

    def run_application(self):
        return self.python(self.application, APPLICATION, REPOSITORY / "tests/machines/b200.json")

    def test_the_application_runs_the_binary_that_the_hook_names(self):
        [(source, destination)] = self.binaries_of_the_hook()
        self.assertEqual(Path(source), self.prefix / "bin/whichgpu")
        (self.application / destination).mkdir()
        shutil.move(source, self.application / destination)
        self.assertEqual(self.run_application(), "sm_100")

    def test_the_drop_ins_beside_the_binary_lie_within_the_application(self):
        [(_, destination)] = self.binaries_of_the_hook()
        self.assertTrue((self.application / destination).parent.is_relative_to(self.application))

    def test_an_application_without_the_binary_is_told_where_it_belongs(self):
        self.assertRegex(self.run_application(), "is missing; freeze .* whichgpu/bin/whichgpu$")
