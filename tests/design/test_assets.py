"""Mistakes that show only in a browser, and only in the one state that renders them."""

import re

from django.conf import settings
from django.template.loader import get_template

TEMPLATES = {path: path.read_text() for path in (settings.ASSETS / "templates").rglob("*.html")}


def occurrences(pattern):
    return {(path.name, found) for path, text in TEMPLATES.items() for found in re.findall(pattern, text)}


def test_every_icon_that_a_template_names_is_drawn():
    drawn = set(re.findall(r'id="([\w-]+)"', (settings.ASSETS / "static/icons.svg").read_text()))
    named = occurrences(r'(?:{% icon |\bicon=)"([\w-]+)"')
    assert named
    assert not {(template, name) for template, name in named if name not in drawn}


def test_no_template_needs_what_the_content_policy_forbids():
    assert not occurrences(r'\sstyle=|<style|<script>|\shx-on|\son[a-z]+="')


def test_every_template_compiles():
    for path in TEMPLATES:
        get_template(str(path.relative_to(settings.ASSETS / "templates")))
