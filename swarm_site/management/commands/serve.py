"""`swarm serve`"""

import os
import sys
import threading
import webbrowser
from typing import Annotated

from django.conf import settings
from django.core.management import call_command
from django.db import connection
from django_typer.management import TyperCommand
from typer import Option

from swarm_site import terminal
from swarm_site.accounts.links import new_link
from swarm_site.accounts.members import first_admin
from swarm_site.cluster.peers import present
from swarm_site.cluster.pool import use_pool

_EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "[::1]"}


class Command(TyperCommand):
    help = "Start the dashboard, the API and the runner."

    def handle(
        self,
        host: Annotated[str, Option(help="The address to listen on.")] = "127.0.0.1",
        port: Annotated[int, Option(min=0, max=65535, help="0 picks a free one.")] = 8000,
        browser: Annotated[bool, Option(help="Open the dashboard in a browser.")] = True,
        worker: Annotated[bool, Option(help="Run batches here too, and not only in `swarm worker`.")] = True,
    ) -> None:
        from swarm_site.server import listen, serve

        listener = listen(host, port)
        name = _EVERY_ADDRESS.get(host) or (f"[{host}]" if ":" in host else host)
        settings.ALLOWED_HOSTS.append(name)
        address = f"http://{name}:{listener.getsockname()[1]}"
        link = (settings.PUBLIC_URL or address) + new_link(first_admin())
        call_command("clearsessions", skip_checks=True)
        settings.RUNS_BATCHES = worker

        def announce() -> None:
            terminal.say(f"Swarm Router is running at {address}, with its data in {settings.SWARM_HOME}")
            if host in _EVERY_ADDRESS and not settings.PUBLIC_URL:
                terminal.warn(
                    "Other machines are refused until SWARM_PUBLIC_URL names the address that they use."
                )
            terminal.say(f"Sign in with this one-time link:\n\n    {link}\n\nCtrl-C stops the server.")
            if browser:
                threading.Thread(target=_open_in_window, args=[link], daemon=True).start()

        with present("server and worker" if worker else "server"):
            connection.close()  # this thread is about to become the event loop
            use_pool()
            serve(listener, announce)


def _open_in_window(link: str) -> None:
    # Over SSH, a text-mode browser would take over the terminal and use up the link.
    if sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY", "BROWSER"} & set(os.environ):
        webbrowser.open(link)
