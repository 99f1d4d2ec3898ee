"""Starts processes on a chosen core, and reads what they use. Linux only."""

import os
import resource
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from benchmarks.report import require

ROOT = Path(__file__).parents[1]
# What is measured gets one core. This process, which makes the load, shares another with the provider.
MEASURED_CORE, LOAD_CORE = min(os.sched_getaffinity(0)), max(os.sched_getaffinity(0))
LONGEST_WAIT_SECONDS = 900

# Nothing else is passed on: a provider's key in the caller's shell would send the load to that provider.
_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TMPDIR", "LD_LIBRARY_PATH", "PLAYWRIGHT_BROWSERS_PATH")

Command = Sequence[str | Path]


def environment(extra: Mapping[str, str] | None = None) -> dict[str, str]:
    inherited = {name: os.environ[name] for name in _INHERITED if name in os.environ}
    return {**inherited, "HF_HUB_OFFLINE": "1", **(extra or {})}


def pinned(command: Command, core: int = MEASURED_CORE) -> list[str]:
    return ["taskset", "--cpu-list", str(core), *map(str, command)]


def on_both_cores(command: Command) -> list[str]:
    return ["taskset", "--cpu-list", f"{MEASURED_CORE},{LOAD_CORE}", *map(str, command)]


def take_load_core() -> None:
    os.sched_setaffinity(0, {LOAD_CORE})
    _, most_files = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most_files, most_files))


def compile_bytecode(python: Path | str, *folders: Path) -> None:
    """Some packages ship files that do not compile, so the exit code says nothing."""
    subprocess.run([python, "-m", "compileall", "-qq", "-j", "0", *folders], capture_output=True)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


def output_of(command: Command, env: Mapping[str, str]) -> str:
    done = subprocess.run(
        pinned(command),
        env=env,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=LONGEST_WAIT_SECONDS,
    )
    require(done.returncode == 0, f"{done.args[3:]} exited with {done.returncode}:\n{done.stderr[-3000:]}")
    return done.stdout


@dataclass(frozen=True)
class Listener:
    """A process that accepts connections on loopback."""

    pid: int
    port: int
    started: float  # by time.perf_counter

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.port}"

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def peak_megabytes(self) -> float:
        """The most that it has held, with that of its living children."""
        return _peak_kibibytes(self.pid) * 1024 / 1e6


@contextmanager
def listening(
    command: Command, env: Mapping[str, str], log: Path, core: int = MEASURED_CORE
) -> Iterator[Listener]:
    """Runs the command with a free `--port`."""
    port, started = free_port(), time.perf_counter()
    arguments = pinned([*command, "--port", str(port)], core)
    with log.open("w") as output:
        process = subprocess.Popen(arguments, env=env, cwd=ROOT, stdout=output, stderr=output)
    try:
        while not _accepts(port):
            in_time = time.perf_counter() - started < LONGEST_WAIT_SECONDS
            require(process.poll() is None and in_time, f"{command[0]} did not start.")
            time.sleep(0.005)
        yield Listener(process.pid, port, started)
    except Exception:
        print(log.read_text()[-3000:], file=sys.stderr)
        raise
    finally:
        stop(process)


def stop(process: subprocess.Popen[bytes], polite: signal.Signals = signal.SIGTERM) -> None:
    process.send_signal(polite)
    try:
        process.wait(30)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()


def _accepts(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def _peak_kibibytes(pid: int) -> int:
    folder = Path(f"/proc/{pid}")
    try:
        own = (folder / "status").read_text().partition("VmHWM:")[2].split()
        children = [child for file in folder.glob("task/*/children") for child in file.read_text().split()]
    except (FileNotFoundError, ProcessLookupError):  # a thread or a child ended meanwhile
        return _peak_kibibytes(pid) if folder.exists() else 0
    return int(own[0] if own else 0) + sum(_peak_kibibytes(int(child)) for child in children)
