"""`swarm keys`"""

from typing import Annotated

from django_typer.management import TyperCommand, command
from typer import Argument, Option

from dispatch.keys import KeyList, KeySpec, create_key, identify_key, list_keys, revoke_key
from router.validation import validated
from swarm_site import terminal

AsJson = Annotated[bool, Option("--json", help="Print the API's JSON.")]


class Command(TyperCommand):
    help = "Create, list and revoke API keys."

    @command(help="Print a new key. It is shown only this once.")
    def create(
        self,
        name: Annotated[str, Argument(help="What the key is for.")],
        admin: Annotated[
            bool, Option("--admin", help="May change providers, prices, mode and people.")
        ] = False,
        policy: Annotated[
            str | None, Option(metavar="rules|learned", help="Overrides the flywheel's mode.")
        ] = None,
        answer_value: Annotated[
            str | None, Option(metavar="USD", help="What a good answer is worth.")
        ] = None,
        providers: Annotated[
            list[str] | None, Option("--providers", "--provider", metavar="A,B", help="Allow only these.")
        ] = None,
        limit: Annotated[str | None, Option(metavar="USD", help="The most it may spend in a period.")] = None,
        period: Annotated[str, Option(metavar="day|month", help="When the limit resets, in UTC.")] = "month",
        as_json: AsJson = False,
    ) -> None:
        allowed = ",".join(providers).split(",") if providers else None
        routing = {"policy": policy, "answer_value": answer_value, "providers": allowed}
        key = create_key(
            validated(KeySpec, {"name": name, "admin": admin, "limit": limit, "period": period} | routing)
        )
        if as_json:
            terminal.print_json(key)
        else:
            terminal.say(key.key)

    @command(name="list", help="Show every key, without its secret.")
    def show(self, as_json: AsJson = False) -> None:
        keys = list_keys()
        if as_json:
            terminal.print_json(KeyList(keys=keys))
            return
        terminal.print_table(
            ["Name", "Prefix", "Role", "Policy", "Answer value", "Providers", "Limit", "State"],
            [
                (
                    key.name,
                    key.prefix,
                    "admin" if key.admin else "member",
                    key.policy,
                    key.answer_value and f"${key.answer_value}",
                    ", ".join(key.providers or ["all"]),
                    key.limit and f"${key.limit} a {key.period}",
                    "revoked" if key.revoked_at else "live",
                )
                for key in keys
            ],
            empty="No keys yet. `swarm keys create NAME` makes one.",
        )

    @command(help="Stop a key from working, at once.")
    def revoke(
        self, key: Annotated[str, Argument(help="Its name or prefix.")], as_json: AsJson = False
    ) -> None:
        revoked = revoke_key(identify_key(key))
        if as_json:
            terminal.print_json(revoked)
        else:
            terminal.say(f"Revoked {revoked.name} ({revoked.prefix}…).")
