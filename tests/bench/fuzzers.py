"""Times fuzzers on the bugs of tests/planted, one core each; or fuzzes every built-in."""

from __future__ import annotations

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PLANTED = REPOSITORY / "tests/planted"
SECONDS = 15
BEYOND_TEXT = {"status-and-stderr"}
"""The target for cargo fuzz gets one text, and so cannot reach these."""

Fuzzer = Callable[[Path, int], bool]
"""Takes a folder with one case and a seed, and says whether it found the bug."""


def with_whichgpu(binary: Path, probe: Path, cases: Path, seed: int) -> bool:
    command = [binary, "probe", "fuzz", probe, cases, f"--seed={seed}", f"--seconds={SECONDS}"]
    ran = subprocess.run([str(word) for word in command], capture_output=True, text=True, check=False)
    if ran.returncode not in (0, 1):
        sys.exit(ran.stderr)
    return "panicked" in ran.stdout


def with_libfuzzer(binary: Path, options: list[str], cases: Path, seed: int) -> bool:
    [case] = cases.iterdir()
    corpus = cases / "corpus"
    corpus.mkdir()
    shutil.copy(case / "input.txt", corpus)
    command = [str(binary), "corpus", f"-seed={seed}", f"-max_total_time={SECONDS}", *options]
    env = {**os.environ, "PLANTED_BUG": case.name}
    return b"panicked" in subprocess.run(command, cwd=cases, env=env, capture_output=True, check=False).stderr


def build_for_libfuzzer(target: Path) -> Path:
    folder = target / "fuzz"
    build = [os.environ.get("CARGO", "cargo"), "fuzz", "build", "-O", "--sanitizer=none", f"--target-dir={folder}"]
    subprocess.run([*build, "planted"], cwd=REPOSITORY, check=True)
    return next(folder.glob("*/release/planted"))


def measure(fuzzer: Fuzzer, case: Path, seeds: int) -> str:
    """The time is the whole process's, with compiling and shrinking."""
    times = []
    for seed in range(1, seeds + 1):
        with tempfile.TemporaryDirectory() as cases:
            shutil.copytree(case, Path(cases, case.name))
            started = time.monotonic()
            if fuzzer(Path(cases), seed):
                times.append(time.monotonic() - started)
    return f"{len(times)} of {seeds}" + (f", {statistics.median(times):.1f} s" if times else "")


def compare(whichgpu: Path, target: Path, seeds: int) -> None:
    probe = target / "planted.wasm"
    env = {**os.environ, "CARGO_TARGET_DIR": str(target / "tmp/plugins")}
    subprocess.run([whichgpu, "probe", "build", PLANTED, "--output", probe], env=env, check=True)
    native = build_for_libfuzzer(target)
    fuzzers: dict[str, Fuzzer] = {
        "`probe fuzz`": partial(with_whichgpu, whichgpu, probe),
        "`cargo fuzz`": partial(with_libfuzzer, native, []),
        "`cargo fuzz` with value profile": partial(with_libfuzzer, native, ["-use_value_profile=1"]),
    }

    print("| bug |", " | ".join(fuzzers), "|")
    print("|---" * (len(fuzzers) + 1) + "|")
    for case in sorted((PLANTED / "cases").iterdir()):
        cells = [
            "-" if "cargo" in name and case.name in BEYOND_TEXT else measure(fuzzer, case, seeds)
            for name, fuzzer in fuzzers.items()
        ]
        print(f"| {case.name} |", " | ".join(cells), "|", flush=True)


def fuzz_built_ins(whichgpu: Path, target: Path, runs: int, seed: int) -> bool:
    """Returns whether there was a finding. It is kept beside copies of the cases."""
    work = target / "fuzzed"
    shutil.rmtree(work, ignore_errors=True)
    results = []
    for source in sorted(REPOSITORY.glob("probes/*/cases")):
        name = source.parent.name
        cases = shutil.copytree(source, work / name)
        options = [f"--runs={runs}", f"--seed={seed}", f"--jobs={os.cpu_count()}", "--json"]
        command = [str(whichgpu), "probe", "fuzz", f"built-in:{name}", str(cases), *options]
        result = json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=False).stdout)
        results.append(result)
        print(name, *(f"{key}={result[key]}" for key in ("runs", "seconds", "edges_reached", "finding")), flush=True)
    print("in all:", *(f"{key}={sum(result[key] for result in results)}" for key in ("runs", "seconds")))
    print("checks of laws:", sum(sum(result["law_checks"].values()) for result in results))
    return any(result["finding"] for result in results)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", type=Path, help="cargo's target folder, after `make release`")
    parser.add_argument("--seeds", type=int, default=5, help="for each bug and fuzzer")
    parser.add_argument("--built-ins", type=int, metavar="RUNS", help="fuzz each built-in for so many runs instead")
    parser.add_argument("--seed", type=int, default=1, help="for the built-ins")
    arguments = parser.parse_args()
    target = arguments.target.resolve()
    if arguments.built_ins:
        sys.exit(fuzz_built_ins(target / "dist/whichgpu", target, arguments.built_ins, arguments.seed))
    compare(target / "dist/whichgpu", target, arguments.seeds)


if __name__ == "__main__":
    main()
