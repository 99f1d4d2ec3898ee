"""`swarm cluster`"""

from django.db import connection
from django_typer.management import TyperCommand, command

from router.errors import BadInput, Conflict
from router.models import SealedKey
from router.storage.clock import ordered
from swarm_site import terminal
from swarm_site.cluster.peers import live_peers
from swarm_site.home import prepare_schema


class Command(TyperCommand):
    help = "Move to PostgreSQL, and see who shares it."

    @command(help="List the servers and workers that are running.")
    def status(self) -> None:
        _require_postgres()
        prepare_schema()
        rows = [(peer.role, peer.host, peer.pid) for peer in live_peers()]
        terminal.print_table(["Role", "Host", "Process"], rows, right={"Process"}, empty="None is running.")

    @command(help="Move the data folder's SQLite database into the empty one at DATABASE_URL.")
    def move(self) -> None:
        from swarm_site.cluster.moving import move_to_postgres

        def report(table: str, rows: int) -> None:
            if rows:
                terminal.warn(f"{rows:>13,}  {table}")

        _require_postgres()
        kept = move_to_postgres(report)
        terminal.say(f"Moved. Keep DATABASE_URL set from now on. The SQLite database is in {kept}.")

    @command(name="forget-keys", help="Delete the pasted provider keys, if the secret key is lost.")
    def forget_keys(self) -> None:
        _require_postgres()
        prepare_schema()
        if live_peers().exists():
            raise Conflict("Servers or workers are using these keys. Stop them first.")
        with ordered() as transaction:
            forgotten = list(SealedKey.objects.values_list("provider", flat=True))
            SealedKey.objects.all().delete()
            transaction.config_changed()
        terminal.say(f"Forgot the keys of: {', '.join(forgotten)}." if forgotten else "No key was stored.")


def _require_postgres() -> None:
    if connection.vendor != "postgresql":
        raise BadInput("must name a PostgreSQL database for this command.", field="DATABASE_URL")
