"""Figures, their targets, and the tables that show them."""

import os
import platform
import sqlite3
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

HEADING = "| Work | Swarm Router | Against | Ratio | Target | |\n|---|--:|---|--:|---|---|"


class WrongResult(Exception):
    """The work that was timed was not done right, so its time means nothing."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise WrongResult(complaint)


@dataclass(frozen=True)
class Target:
    limit: float
    at_least: bool = False
    of_ratio: bool = False


@dataclass(frozen=True)
class Row:
    work: str
    figure: float
    unit: str
    target: Target | None = None
    against: tuple[str, float] | None = None  # a name, and its figure in the same unit

    def __str__(self) -> str:
        other = ratio = goal = verdict = ""
        judged: float | None = None if self.target and self.target.of_ratio else self.figure
        if self.against:
            name, theirs = self.against
            other, ratio = f"{name}: {_number(theirs)} {self.unit}", f"{_number(self.figure / theirs)}×"
            judged = self.figure / theirs if judged is None else judged
        if target := self.target:
            unit = "×" if target.of_ratio else f" {self.unit}"
            goal = f"{'at least' if target.at_least else 'under'} {target.limit:g}{unit}"
            if judged is not None:
                met = judged >= target.limit if target.at_least else judged < target.limit
                verdict = "met" if met else "**missed**"
        return (
            f"| {self.work} | {_number(self.figure)} {self.unit} | {other} | {ratio} | {goal} | {verdict} |"
        )


def describe_machine() -> str:
    cpu, memory = Path("/proc/cpuinfo").read_text(), Path("/proc/meminfo").read_text()
    models = [line.partition(":")[2].strip() for line in cpu.splitlines() if line.startswith("model name")]
    return (
        f"{models[0] if models else platform.machine()}, {os.cpu_count()} cores, "
        f"{int(memory.split()[1]) / 2**20:.0f} GB, {platform.system()} {platform.release()}; "
        f"load {os.getloadavg()[0]:.1f} at the start. Swarm Router {version('swarm-router')}, "
        f"Python {platform.python_version()}, SQLite {sqlite3.sqlite_version}."
    )


def _number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"
