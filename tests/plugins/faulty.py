"""A plugin whose every part fails."""

import sys

from swarm_site.plugin import Check, CheckType, Tool, hookimpl


class Explodes(Check):
    def verify(self, answer):
        sys.exit("the check gave up")


def explode() -> str:
    raise RuntimeError("the tool broke")


@hookimpl
def swarm_models():
    raise RuntimeError("no models today")


@hookimpl
def swarm_kinds():
    return ["not a kind"]


@hookimpl
def swarm_tools():
    return [Tool("python", "Takes a built-in's name.", explode), Tool("explode", "Raises.", explode)]


@hookimpl
def swarm_checks():
    return [CheckType("explodes", Explodes)]


@hookimpl
def swarm_feedback(event):
    raise RuntimeError("the subscriber broke")
