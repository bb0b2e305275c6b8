"""What the package raises and warns of."""

from __future__ import annotations

from ._report import Report


class Error(RuntimeError):
    """A wrong argument, policy or file, or a binary that cannot be run."""


class DetectionError(Error):
    """No architecture could be named. Its text says what was tried and what to do."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report
        self.hint = "\n".join(report.failure.hints) if report.failure else ""

    def __str__(self) -> str:
        return str(self.report.failure)


class DetectionWarning(UserWarning):
    """A reason to doubt the answer."""
