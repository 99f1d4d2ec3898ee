"""What the manual points to exists: pages, headings, pictures, commands, options and routes."""

import posixpath
import re
from urllib.parse import unquote, urlsplit

import pytest
import typer
from django.core.management import find_commands, load_command_class

from swarm_site.api.root import api
from tests.docs.manual import PAGES, ROOT, anchors, links, spans

COMMANDS = find_commands(str(ROOT / "swarm_site/management"))


def command_named(name):
    return typer.main.get_command(load_command_class("swarm_site", name).typer_app)


def quoted(page):
    return [span.content for span in spans(page, "code_inline")]


@pytest.mark.parametrize("page", PAGES)
def test_relative_links_resolve(page):
    def resolves(link):
        path = (
            posixpath.normpath(posixpath.join(posixpath.dirname(page), unquote(link.path)))
            if link.path
            else page
        )
        return (ROOT / path).exists() and (not link.fragment or unquote(link.fragment) in anchors(path))

    assert not [
        link.geturl() for link in map(urlsplit, links(page)) if not link.scheme and not resolves(link)
    ]


def test_the_readme_leads_to_every_page():
    assert not {page for page in PAGES if page.startswith("docs/")} - set(links("README.md"))


def test_the_commands_and_options_that_are_named_exist():
    def exists(name, *words):
        if name not in COMMANDS:
            return name.isupper() or name in ("--help", "--version")
        command = command_named(name)
        if hasattr(command, "commands") and words and re.fullmatch("[a-z][a-z-]+", words[0]):
            command = command.commands.get(words[0])
        known = command and {flag for each in command.params for flag in each.opts + each.secondary_opts}
        return command and {*re.findall(r"--[a-z-]+", " ".join(words))} <= known | {"--help"}

    named = [(page, text) for page in PAGES for text in quoted(page) if text.startswith("swarm ")]
    assert not [(page, text) for page, text in named if not exists(*text.split()[1:])]


def test_the_routes_that_are_named_exist():
    routes = [
        re.compile(method.upper() + " " + re.sub(r"{\w+}", ".+", path))
        for path, methods in api.get_openapi_schema()["paths"].items()
        for method in methods
    ]
    named = [
        (page, found[0])
        for page in PAGES
        for text in quoted(page)
        if (found := re.match(r"[A-Z]+ /api/(?!docs|openapi)[^ ?]+", text))
    ]
    assert not [(page, text) for page, text in named if not any(route.fullmatch(text) for route in routes)]


def test_every_command_and_every_area_of_the_api_is_listed():
    listed = " ".join(quoted("docs/cli.md"))
    assert not [name for name in COMMANDS if f"swarm {name}" not in listed]
    subcommands = {each for name in COMMANDS for each in getattr(command_named(name), "commands", ())}
    assert not subcommands - set(listed.split())
    areas = {re.match(r"/api(/[\w-]+)", path)[1] for path in api.get_openapi_schema()["paths"]}
    assert not [area for area in areas if area not in " ".join(quoted("docs/api.md"))]
