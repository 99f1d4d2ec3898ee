"""Installs the peers, and starts them as their documentation advises for production."""

import json
import subprocess
import sys
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Literal, NamedTuple

from benchmarks.processes import ROOT, Listener, compile_bytecode, environment, listening, output_of
from benchmarks.report import require
from benchmarks.workload import ANSWER, base_url, models

PROXY_KEY = "sk-benchmark-master-key"

_FOLDER = ROOT / ".venv-peers"
_PYTHON = _FOLDER / "bin" / "python"
_REQUIREMENTS = Path(__file__).with_name("requirements.txt")
_FETCHED_AT_START = (
    "MODEL_COST_MAP",
    "ANTHROPIC_BETA_HEADERS",
    "AUTOROUTER_PRESETS",
    "BLOG_POSTS",
    "POLICY_TEMPLATES",
)
_SETTINGS = {f"LITELLM_LOCAL_{name}": "True" for name in _FETCHED_AT_START} | {
    "LITELLM_MODE": "PRODUCTION",
    "LITELLM_LOG": "ERROR",
}


class Round(NamedTuple):
    seconds: float
    cpu_seconds: float


def install() -> str:
    """Does nothing if they are there already. Returns their versions."""
    wanted, installed = _REQUIREMENTS.read_text(), _FOLDER / "installed.txt"
    if not installed.exists() or installed.read_text() != wanted:
        print(f"Installing the peers into {_FOLDER.name}.", file=sys.stderr)
        subprocess.run([sys.executable, "-m", "venv", _FOLDER], check=True)
        subprocess.run([_PYTHON, "-m", "pip", "install", "-q", "-r", _REQUIREMENTS], check=True, stdout=2)
        compile_bytecode(_PYTHON, _FOLDER / "lib")
        installed.write_text(wanted)
    return ", ".join(wanted.replace("==", " ").splitlines())


def proxy(provider_port: int, folder: Path) -> AbstractContextManager[Listener]:
    """One worker for its one core, with a key and no database."""
    config = {
        "model_list": _deployments(provider_port),
        "router_settings": {"routing_strategy": "simple-shuffle"},
        "litellm_settings": {"telemetry": False, "set_verbose": False},
        "general_settings": {"master_key": PROXY_KEY},
    }
    file = folder / "config.yaml"
    file.write_text(json.dumps(config))
    program = _FOLDER / "bin" / "litellm"
    command = [str(program), "--config", str(file), "--host", "127.0.0.1", "--num_workers", "1"]
    return listening(command, environment(_SETTINGS), folder / "proxy.log")


def run_script(
    library: Literal["openai", "litellm"],
    provider_port: int,
    rounds: list[list[str]],
    at_once: int,
    folder: Path,
) -> list[Round]:
    job = folder / "job.json"
    job.write_text(
        json.dumps({"deployments": _deployments(provider_port), "rounds": rounds, "at_once": at_once})
    )
    script = Path(__file__).with_name("script.py")
    printed = output_of([_PYTHON, script, library, job], environment(_SETTINGS))
    reports = json.loads(printed.splitlines()[-1])
    for prompts, report in zip(rounds, reports, strict=True):
        require(report["answers"] == {ANSWER: len(prompts)}, f"{library} gave {report['answers']}.")
    return [Round(report["seconds"], report["cpu_seconds"]) for report in reports]


def _deployments(provider_port: int) -> list[dict[str, object]]:
    """The product's models and prices, as one group that the peer spreads its calls over."""
    return [
        {
            "model_name": "auto",
            "litellm_params": {
                "model": f"openai/{model.id}",
                "api_base": base_url(provider_port, model.provider),
                "api_key": "none",
                "input_cost_per_token": round(model.input_price / 1e6, 12),
                "output_cost_per_token": round(model.output_price / 1e6, 12),
            },
        }
        for model in models()
    ]
