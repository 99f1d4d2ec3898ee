"""The `swarm` command: finds the subcommand, prepares the data folder, and turns errors into exit codes."""

import gc
import os
import sys
from contextlib import redirect_stdout
from io import TextIOWrapper
from pathlib import Path
from typing import cast

import django
import typer
from django.core.exceptions import ImproperlyConfigured
from django.core.management import BaseCommand, CommandError, find_commands, load_command_class
from django.db import DatabaseError
from django_typer.management import TyperCommand

from router.errors import Refusal
from swarm_site import terminal

FAILED, BAD_INPUT, INTERRUPTED = 1, 2, 130
_EXIT_CODES = {403: 3, 404: 4, 409: 5}  # by a refusal's status; any other is bad input
_DJANGO_OPTIONS = {
    *("force_color", "hide_locals", "no_color", "pythonpath", "settings"),
    *("show_locals", "skip_checks", "traceback", "verbosity", "version"),
}


def main() -> None:
    os.environ["DJANGO_SETTINGS_MODULE"] = "swarm_site.settings"
    # The router's matrices are small: more threads would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    # Batches make objects by the million and few cycles, so the default collections are mostly wasted.
    gc.set_threshold(20_000, 20, 20)
    for stream in (sys.stdout, sys.stderr):  # whatever the locale, so that redirected output is UTF-8
        cast(TextIOWrapper, stream).reconfigure(encoding="utf-8", errors="replace")
    try:
        _run(sys.argv[1:])
        sys.stdout.flush()
    except Refusal as refusal:
        terminal.warn(f"Error: {refusal}")
        sys.exit(_EXIT_CODES.get(refusal.status, BAD_INPUT))
    except CommandError as error:
        sys.exit(_report(error))
    except ImproperlyConfigured as error:
        terminal.warn(f"Error: {error}")
        sys.exit(BAD_INPUT)
    except DatabaseError as error:
        terminal.warn(f"Error: cannot use the database: {error}")
        sys.exit(FAILED)
    except BrokenPipeError:  # as with `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(FAILED)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)


def _run(arguments: list[str]) -> None:
    name, *rest = arguments or ["--help"]
    names = sorted(find_commands(str(Path(__file__).parent / "management")))
    if name == "--version":
        from importlib.metadata import version

        terminal.say(f"Swarm Router {version('swarm-router')}")
        return
    django.setup()
    if name in {"--help", "-h", "help"}:
        _print_help(names)
    elif name in names:
        _execute(name, rest)
    else:
        raise CommandError(
            f"There is no command {name!r}. Choose from: {', '.join(names)}.", returncode=BAD_INPUT
        )


def _execute(name: str, arguments: list[str]) -> None:
    from swarm_site.home import prepare_home

    command: BaseCommand = _load(name)
    options = vars(command.create_parser("swarm", name).parse_args(arguments))
    if name not in {"restore", "cluster"}:  # which work on a database that is damaged, empty or locked out
        with redirect_stdout(sys.stderr):  # plugins load here, and may print
            prepare_home()
    command.execute(*options.pop("args", ()), **options | {"skip_checks": True})


def _load(name: str) -> TyperCommand:
    command = load_command_class("swarm_site", name)
    assert isinstance(command, TyperCommand)
    type(command).suppressed_base_arguments = _DJANGO_OPTIONS
    return command


def _print_help(names: list[str]) -> None:
    terminal.say("Usage: swarm COMMAND [OPTIONS]\n")
    terminal.say("Quote, route, run and learn from batches of unlike LLM tasks.\n")
    for name in names:
        summary = str(typer.main.get_command(_load(name).typer_app).help or "").strip().partition("\n")[0]
        terminal.say(f"  {name:<10}{summary}")
    terminal.say("\nStart with `swarm serve`. `swarm COMMAND --help` tells more.")


def _report(error: CommandError) -> int:
    """django-typer wraps every way of ending in a CommandError; its cause tells them apart."""
    cause = error.__cause__
    if isinstance(cause, typer.Exit):
        return cause.exit_code
    if usage := getattr(cause, "format_message", None):
        terminal.warn(f"Error: {usage()}\nTry `swarm {sys.argv[1]} --help`.")
        return BAD_INPUT
    terminal.warn(f"Error: {error}")
    return error.returncode
