"""check_installers.py BINARY: gives whichgpu's answers to the real uv and conda clients, on packages made here.

It needs uv 0.14, which fetches rattler. conda and micromamba are tried too if they are on PATH.
"""

from __future__ import annotations

import json
import os
import shutil
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

BUILDS = Path(__file__).parent.parent / "host/crates/core/data/builds.tsv"
# Each wheel's label, and its properties.
VARIANTS: dict[str, dict[str, dict[str, list[str]]]] = {
    "cu13": {"nvidia": {"cuda_version_lower_bound": ["13.0"], "sm_arch": ["75_real", "80_real", "90_real"]}},
    "cu12": {"nvidia": {"cuda_version_lower_bound": ["12.0"], "sm_arch": ["60_real", "80_real"]}},
    "ptx": {"nvidia": {"cuda_version_lower_bound": ["12.0"], "sm_arch": ["80_virtual"]}},
    "rdna3": {"amd": {"gfx_arch": ["gfx1100", "gfx1101"]}},
    "bmg": {"intel": {"device_ip": ["20.1.0"]}},
    "null": {},
}
# A GPU, a driver, and the wheel that uv should then install.
WHEEL_CASES = [
    ("RTX 4090", "580.65.06", "cu13"),
    ("RTX 4090", "550.54.15", "cu12"),
    ("GTX 1080", "580.65.06", "cu12"),
    ("RTX 5090", "580.65.06", "ptx"),
    ("Tesla K80", "470.256.02", "null"),
    ("Radeon RX 7800 XT", "", "rdna3"),
    ("MI300X", "", "null"),
    ("Arc B580", "", "bmg"),
    ("Arc 140V", "", "bmg"),
    ("Arc A770", "", "null"),
]
# Each conda package's version, and what it depends on.
CONDA_PACKAGES = {
    "4": ["__cuda >=13", "__cuda_arch >=7.5"],
    "3": ["__cuda >=12"],
    "2": ["__amdgpu_arch 11.0.*"],
    "1": [],
}
# The last is for the clients that know only `__cuda`.
CONDA_CASES = [
    ("RTX 4090", "580.65.06", "4", "3"),
    ("RTX 4090", "550.54.15", "3", "3"),
    ("GTX 1080", "580.65.06", "3", "3"),
    ("Tesla K80", "470.256.02", "1", "1"),
    ("Radeon RX 7800 XT", "", "2", "1"),
    ("MI300X", "", "1", "1"),
]
SOLVE_WITH_RATTLER = """
import asyncio, os, sys
from rattler import VirtualPackage, VirtualPackageOverrides, solve
machine = VirtualPackage.detect(VirtualPackageOverrides.from_env())
print(asyncio.run(solve([sys.argv[1]], ["demo"], virtual_packages=machine))[0].version, end="", flush=True)
# On a busy machine, rattler can crash while Python shuts down.
os._exit(0)
"""


def run(*words: str | Path, env: dict[str, str] | None = None) -> str:
    ran = subprocess.run(words, capture_output=True, text=True, env={**os.environ, **(env or {})}, check=False)
    return ran.stdout if ran.returncode == 0 else f"failed: {ran.stdout}{ran.stderr}"


def answer(binary: str, form: str, gpu: str, driver: str) -> str:
    return run(binary, "env", "--format", form, "--gpu", gpu, *(["--driver", driver] if driver else []))


def write_wheels(folder: Path) -> None:
    def described(labels: list[str]) -> str:
        namespaces = ["nvidia", "amd", "intel"]
        return json.dumps(
            {
                "$schema": "https://variants-schema.wheelnext.dev/peps/825/v0.1.1.json",
                "default-priorities": {"namespace": namespaces},
                "providers": {name: {"requires": [f"{name}-variant-provider"]} for name in namespaces},
                "variants": {label: VARIANTS[label] for label in labels},
            }
        )

    (folder / "demo-1.0-variants.json").write_text(described(list(VARIANTS)))
    for label in VARIANTS:
        with zipfile.ZipFile(folder / f"demo-1.0-py3-none-any-{label}.whl", "w") as wheel:
            wheel.writestr("label.txt", label)
            wheel.writestr("demo-1.0.dist-info/METADATA", "Metadata-Version: 2.1\nName: demo\nVersion: 1.0\n")
            wheel.writestr("demo-1.0.dist-info/WHEEL", "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n")
            wheel.writestr("demo-1.0.dist-info/variant.json", described([label]))
            wheel.writestr("demo-1.0.dist-info/RECORD", "")


def installed_by_uv(variants: str, wheels: Path, scratch: Path) -> str:
    (scratch / "gpu.toml").write_text(variants)
    flags = ["--offline", "--no-cache", "--no-index", "--preview-features", "wheel-variants"]
    env = {"UV_VARIANTS_TARGET": str(scratch / "gpu.toml")}
    said = run("uv", "pip", "install", *flags, "--find-links", wheels, "--target", scratch, "demo", env=env)
    return said or (scratch / "label.txt").read_text()


def write_channel(folder: Path) -> None:
    packages = {
        f"demo-{version}-0.tar.bz2": {
            "name": "demo",
            "version": version,
            "build": "0",
            "build_number": 0,
            "depends": needs,
        }
        for version, needs in CONDA_PACKAGES.items()
    }
    for subdir, listed in (("noarch", packages), ("linux-64", {})):
        (folder / subdir).mkdir()
        (folder / subdir / "repodata.json").write_text(json.dumps({"info": {"subdir": subdir}, "packages": listed}))


def solved_by(client: str, variables: dict[str, str], channel: Path, scratch: Path) -> str:
    if client == "rattler":
        python = ["uv", "run", "--no-project", "--with", "py-rattler==0.30.0", "python"]
        return run(*python, "-c", SOLVE_WITH_RATTLER, channel.as_uri(), env=variables)
    flags: list[str | Path] = [
        "--dry-run",
        "--json",
        "--yes",
        "--override-channels",
        "--channel",
        channel.as_uri(),
        "--prefix",
        scratch / "env",
    ]
    said = run(client, "create", *flags, "demo", env={**variables, "CONDA_PKGS_DIRS": str(scratch)})
    return said if said.startswith("failed") else json.loads(said)["actions"]["LINK"][0]["version"]


def main(binary: str) -> int:
    results: list[tuple[str, str, str]] = []
    with tempfile.TemporaryDirectory() as top:
        wheels, channel = Path(tempfile.mkdtemp(dir=top)), Path(tempfile.mkdtemp(dir=top))
        write_wheels(wheels)
        write_channel(channel)
        for gpu, driver, label in WHEEL_CASES:
            got = installed_by_uv(
                answer(binary, "wheel-variants", gpu, driver), wheels, Path(tempfile.mkdtemp(dir=top))
            )
            results.append((f"uv on {gpu} {driver}", got, label))

        rows = [line.split("\t") for line in BUILDS.read_text().splitlines() if not line.startswith("#")]
        for name in sorted({row[3] for row in rows if row[6] == "yes"}):
            said = run("uv", "pip", "compile", "--offline", "--quiet", os.devnull, env={"UV_TORCH_BACKEND": name})
            results.append((f"UV_TORCH_BACKEND={name}", "refused" if said.startswith("failed") else "taken", "taken"))

        for client in ["rattler", *filter(shutil.which, ["conda", "micromamba"])]:
            for gpu, driver, version, by_cuda_alone in CONDA_CASES:
                lines = answer(binary, "conda", gpu, driver).splitlines()
                variables = {name: value for name, _, value in (line.partition("=") for line in lines)}
                got = solved_by(client, variables, channel, Path(tempfile.mkdtemp(dir=top)))
                results.append((f"{client} on {gpu} {driver}", got, version if client == "rattler" else by_cuda_alone))
    for what, got, wanted in results:
        print(f"{what}: {got}" + ("" if got == wanted else f"  WRONG, should be {wanted}"))
    return int(any(got != wanted for _, got, wanted in results))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
