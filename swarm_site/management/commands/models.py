"""`swarm models`"""

import json
from collections.abc import Callable, Sized
from pathlib import Path
from typing import Annotated

from django_typer.management import TyperCommand, command
from typer import Argument, Exit, Option

from router.errors import BadInput, Conflict
from router.pricing.wording import rate_text
from router.registry import providers
from router.registry.browse import (
    TAGS,
    ModelFilter,
    ModelInfo,
    describe_model,
    describe_provider,
    list_models,
)
from router.registry.discovery import check_connection
from router.registry.document import json_schema
from router.registry.draft import Change, Report
from router.registry.editing import ModelEdit, edit_model, remove_model
from router.registry.grants import NeedsConfirmation
from router.registry.importing import export_registry, import_registry, validate_registry
from router.registry.sync import SyncReport, SyncRequest, sync_provider
from router.registry.validation import parse_as, read_json
from swarm_site import terminal

AsJson = Annotated[bool, Option("--json", help="Print the API's JSON.")]
DryRun = Annotated[bool, Option("--dry-run", help="Only say what would change.")]
Confirm = Annotated[bool, Option("--confirm", help="Send a key to a host that it was not approved for.")]
File = Annotated[str, Argument(help="A registry file, or - for standard input.")]
Key = Annotated[str, Argument(metavar="PROVIDER")]
Name = Annotated[str, Argument(metavar="MODEL", help="provider/id")]


class Command(TyperCommand):
    help = "List, import, export and sync models, and connect their providers."

    @command(name="list", help="Show the models, and why any cannot be used.")
    def show(
        self,
        search: Annotated[str, Argument(help="Words in the name.")] = "",
        provider: Annotated[str, Option(help="Only this provider's.")] = "",
        tag: Annotated[list[str] | None, Option(help=f"One of {', '.join(TAGS)}. Repeatable.")] = None,
        available: Annotated[bool, Option("--available", help="Only those that can be called.")] = False,
        sort: Annotated[str, Option(help="Such as name, input or -context.")] = "",
        as_json: AsJson = False,
    ) -> None:
        wanted = {"q": search, "provider": provider, "tag": tag or [], "available": available or None}
        listed = list_models(parse_as(ModelFilter, wanted | {"sort": sort}))
        if as_json:
            terminal.print_json(listed)
            return
        columns = ["Model", "Tags", "Strength/speed/cost", "Context", "In", "Out", "State"]
        terminal.print_table(columns, map(_row, listed.models), right=columns[2:6], empty="No model matches.")
        terminal.say("\nPrices are per million tokens. Ranks are estimates; ~ marks a guess.")
        for each in listed.providers:
            if each.reason and any(model.provider == each.key for model in listed.models):
                terminal.say(f"{each.key}: {each.reason}")

    @command(name="import", help="Add or update providers, models and prices from a file.")
    def import_file(
        self, file: File, confirm: Confirm = False, dry_run: DryRun = False, as_json: AsJson = False
    ) -> None:
        document = read_json(terminal.read_input(file))
        report = _asking(lambda sure: import_registry(document, confirm=sure, dry_run=dry_run), confirm)
        if as_json:
            terminal.print_json(report)
            return
        for notice in report.notices:
            terminal.warn(notice)
        _print_changes(report.changes)
        added = f"{_count(report.added_providers, 'provider')} and {_count(report.added_models, 'model')}"
        changed = _count(report.changes, "change")
        terminal.say(
            f"Would add {added}, and make {changed}." if dry_run else f"Added {added}; made {changed}."
        )

    @command(help="Print the registry as a file. It holds no keys.")
    def export(
        self, out: Annotated[Path | None, Option(help="Write to this file.")] = None, as_json: AsJson = False
    ) -> None:
        if out is None:
            terminal.print_json(export_registry())
            return
        try:
            out.write_text(
                json.dumps(export_registry(), indent=2, ensure_ascii=False) + "\n", encoding="utf-8"
            )
        except OSError as error:
            raise BadInput(f"cannot write it: {error.strerror}.", field=str(out)) from None

    @command(help="Report every problem in a registry file, with its path. Changes nothing.")
    def validate(self, file: File, as_json: AsJson = False) -> None:
        findings = validate_registry(read_json(terminal.read_input(file)))
        if as_json:
            terminal.print_json(findings)
        else:
            for notice in findings.notices:
                terminal.warn(notice)
            for problem in findings.problems:
                terminal.say(problem)
            terminal.say(
                "The file is valid." if findings.valid else f"{_count(findings.problems, 'problem')}."
            )
        if not findings.valid:
            raise Exit(1)

    @command(help="Print the JSON Schema of a registry file.")
    def schema(self) -> None:
        terminal.print_json(json_schema())

    @command(help="Update limits and prices from the provider's own list. Your edits are kept.")
    def sync(
        self,
        provider: Key,
        add: Annotated[
            list[str] | None, Option(metavar="ID", help="Also add this model. Repeatable.")
        ] = None,
        add_all: Annotated[bool, Option("--all", help="Also add every model that it lists.")] = False,
        dry_run: DryRun = False,
        as_json: AsJson = False,
    ) -> None:
        # With no model yet there is nothing to update, so the list itself is what is wanted.
        add_all = add_all or not (add or describe_provider(provider).model_count)
        request = parse_as(SyncRequest, {"add": add or [], "add_all": add_all, "dry_run": dry_run})
        report = sync_provider(provider, request)
        if as_json:
            terminal.print_json(report)
        else:
            _print_sync(report)

    @command(help="Add an OpenAI-compatible server by its URL, or change a provider's URL or key.")
    def connect(
        self,
        provider: Key,
        url: Annotated[str | None, Argument(help="The part before /chat/completions.")] = None,
        key_env: Annotated[str | None, Option(metavar="VARIABLE", help="Where its key is.")] = None,
        key_stdin: Annotated[bool, Option("--key-stdin", help="Store the key on standard input.")] = False,
        free: Annotated[bool, Option("--free", help="A new provider whose models cost nothing.")] = False,
        confirm: Confirm = False,
        as_json: AsJson = False,
    ) -> None:
        secret = terminal.read_input("-").decode(errors="replace") if key_stdin else None
        given = {"baseURL": url, "apiKeyEnv": key_env, "apiKey": secret}
        fields = {name: value for name, value in given.items() if value is not None}

        def save(sure: bool) -> Report:
            return providers.connect_provider(provider, fields | {"confirm": sure}, free=free)

        report = _asking(save, confirm)
        info = describe_provider(provider)
        if as_json:
            terminal.print_json(info)
            return
        for notice in report.notices:
            terminal.warn(notice)
        terminal.say(
            f"{info.display_name} is {f'not available: {info.reason}' if info.reason else 'connected'}."
        )
        if not info.model_count:
            terminal.say(f"Add its models with `swarm models sync {provider}`.")

    @command(help="Check that a provider answers and takes its key. Calls no model.")
    def test(self, provider: Key, as_json: AsJson = False) -> None:
        result = check_connection(provider)
        if as_json:
            terminal.print_json(result)
        else:
            terminal.say(result.message)
        if not result.ok:
            raise Exit(1)

    @command(help="Send work again to a provider that was paused.")
    def resume(self, provider: Key, as_json: AsJson = False) -> None:
        providers.resume_provider(provider)
        if as_json:
            terminal.print_json(describe_provider(provider))
        else:
            terminal.say(f"{provider} is not paused.")

    @command(help="Change a model's tags, ranks or limits, as in: coding=yes strength=7.")
    def edit(
        self,
        name: Name,
        fields: Annotated[list[str], Argument(metavar="FIELD=VALUE...", help="As named in a registry file.")],
        as_json: AsJson = False,
    ) -> None:
        given = {field: value or None for field, value in terminal.pairs(fields, "FIELD=VALUE").items()}
        report = edit_model(name, parse_as(ModelEdit, given))
        if as_json:
            terminal.print_json(describe_model(name))
        else:
            _print_changes(report.changes)

    @command(help="Remove a model that you added. Its calls stay in the ledger.")
    def remove(self, name: Name) -> None:
        remove_model(name)
        terminal.say(f"Removed {name}.")

    @command(help="Let a model be chosen again.")
    def enable(self, name: Name, as_json: AsJson = False) -> None:
        _switch(name, True, as_json)

    @command(help="Stop a model from being chosen.")
    def disable(self, name: Name, as_json: AsJson = False) -> None:
        _switch(name, False, as_json)


def _asking(change: Callable[[bool], Report], confirmed: bool) -> Report:
    try:
        return change(confirmed)
    except NeedsConfirmation as refusal:
        if terminal.confirm(f"{' '.join(refusal.concerns)} Go ahead?"):
            return change(True)
        raise Conflict(f"{refusal.message} To do so, add --confirm.") from None


def _switch(name: str, enabled: bool, as_json: bool) -> None:
    edit_model(name, ModelEdit(enabled=enabled))
    if as_json:
        terminal.print_json(describe_model(name))
    else:
        terminal.say(f"{name} is {'enabled' if enabled else 'disabled'}.")


def _row(model: ModelInfo) -> list[object]:
    price, guess = model.price, "~" if model.price.guessed else ""
    ranks = (
        f"{'~' * (rank in model.guessed)}{getattr(model, rank)}" for rank in ("strength", "speed", "cost")
    )
    return [
        model.name,
        " ".join(tag for tag in TAGS[:5] if getattr(model, tag)),
        "/".join(ranks),
        f"{model.context_window:,}",
        guess + rate_text(price.input, price.currency),
        guess + rate_text(price.output, price.currency),
        "available" if model.available else "unavailable" if model.enabled else "disabled",
    ]


def _print_changes(changes: list[Change]) -> None:
    for change in changes:
        terminal.say(f"changed  {change.subject}: {change.field}: {' → '.join(change.values)}")


def _print_sync(report: SyncReport) -> None:
    for name in report.added:
        terminal.say(f"added    {name}")
    _print_changes(report.changes)
    for kept in report.kept:
        terminal.say("kept     {}: {}: yours is {}, theirs {}".format(kept.subject, kept.field, *kept.values))
    for name in report.missing:
        terminal.say(f"unlisted {name}: the provider no longer lists it")
    done = f"{_count(report.added, 'new model')} and {_count(report.changes, 'change')}"
    terminal.say(f"Synced: {done}." if report.applied else f"Nothing was stored. A sync would bring {done}.")
    if report.offered:
        terminal.say(f"It also lists {_count(report.offered, 'other model')}: use --add ID or --all.")
    for notice in report.notices:
        terminal.warn(notice)


def _count(things: Sized, noun: str) -> str:
    return f"{len(things)} {noun}{'' if len(things) == 1 else 's'}"
