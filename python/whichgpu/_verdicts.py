"""The JSON of `check` and `pick` as dataclasses. docs/compatibility.md explains each field."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from ._report import Doubt, Failure, _doubts, _failure, _known


@dataclass(frozen=True)
class Part:
    """The verdict on one file of several, or on one member of a wheel."""

    name: str
    runs: bool | None
    how: str | None
    target: str | None
    reason: str


@dataclass(frozen=True)
class GpuCheck:
    """The verdict for one GPU. If it `runs`, `how` is "native", "compatible" or "jit"."""

    arch: str | None
    runs: bool | None
    how: str | None
    target: str | None
    reason: str
    required: bool
    primary: bool
    machine: str | None
    parts: list[Part]

    @classmethod
    def _from_json(cls, data: dict[str, Any]) -> GpuCheck:
        return cls(**{**_known(cls, data), "parts": [Part(**_known(Part, part)) for part in data["parts"]]})


@dataclass(frozen=True)
class Check:
    """Whether a build runs. `runs` is None where that is not settled; the object is true only if it is True."""

    runs: bool | None
    gpus: list[GpuCheck]
    failing_machines: list[str]
    failure: Failure | None
    warnings: list[str]
    doubts: list[Doubt]

    def __bool__(self) -> bool:
        return self.runs is True

    @classmethod
    def _from_json(cls, data: dict[str, Any]) -> Check:
        gpus = [GpuCheck._from_json(gpu) for gpu in data["gpus"]]
        return cls(**{**_known(cls, data), "failure": _failure(data), "gpus": gpus, "doubts": _doubts(data)})


@dataclass(frozen=True)
class Judged:
    """One candidate and its verdicts."""

    name: str
    check: Check


@dataclass(frozen=True)
class Pick:
    """The choice among builds. `pick` is the name of the one to use; the object is true only if there is one."""

    pick: str | None
    runs: bool | None
    candidates: list[Judged]
    failure: Failure | None
    warnings: list[str]
    doubts: list[Doubt]

    def __bool__(self) -> bool:
        return self.pick is not None

    @classmethod
    def _from_json(cls, data: dict[str, Any]) -> Pick:
        candidates = [Judged(judged["name"], Check._from_json(judged["check"])) for judged in data["candidates"]]
        nested = {"candidates": candidates, "failure": _failure(data), "doubts": _doubts(data)}
        return cls(**{**_known(cls, data), **nested})
