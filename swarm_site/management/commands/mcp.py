"""`swarm mcp`"""

from django_typer.management import TyperCommand


class Command(TyperCommand):
    help = "Serve the MCP tools on standard input and output, for an agent."

    def handle(self) -> None:
        import asyncio

        from uvicorn.loops.auto import auto_loop_factory

        from swarm_site.mcp.server import serve

        with asyncio.Runner(loop_factory=auto_loop_factory()) as loop:
            loop.run(serve())
