"""Prompt templates. `{column}` is replaced by the row's value, once, and nothing is evaluated."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from dispatch.intake.names import by_folded, fold, quoted, suggestion
from dispatch.intake.values import as_text
from router.errors import BadInput

_TOKEN = re.compile(r"\{\{|\{([^{}]{1,200})\}|[{}]")
# This must name a column. Other text in braces, such as a JSON example, is a field only if it does.
_NAME = re.compile(r" *\w[\w \-.]*")


@dataclass(frozen=True, slots=True)
class Template:
    opening: str
    fields: tuple[tuple[str, str], ...]  # a column, and the text that follows its value

    def fill(self, row: Mapping[str, Any]) -> str:
        return self.opening + "".join([as_text(row.get(column)) + text for column, text in self.fields])


def field_names(text: str) -> set[str]:
    """What the template asks for, before any columns are known."""
    return {name.strip() for name in _TOKEN.findall(text) if _NAME.fullmatch(name)}


@lru_cache(maxsize=32)
def compile_template(text: str, columns: Sequence[str]) -> Template:
    similar = by_folded(reversed(columns))
    texts, fields, position = [""], [], 0
    # Only what was opened with two braces is closed with two, so nested JSON may end in }}.
    opened: list[str] = []
    while found := _TOKEN.search(text, position):
        texts[-1] += text[position : found.start()]
        position = found.end()
        token, name = found[0], found[1]
        if name is None:
            texts[-1] += token[0]
            if token != "}":
                opened.append(token)
            elif opened and opened.pop() == "{{" and text.startswith("}", position):
                position += 1
        elif column := name if name in columns else similar.get(fold(name)):
            fields.append(column)
            texts.append("")
        elif _NAME.fullmatch(name):
            raise BadInput(
                f"There is no column {quoted(name)}. {suggestion(name, columns)} "
                f"For braces that are part of the prompt, double them: {{{token}}}.",
                field="template",
            )
        else:
            texts[-1] += token
    texts[-1] += text[position:]
    if not fields:
        raise BadInput(
            f"It uses no column, so all tasks would be alike. Put one in single braces: {{{columns[0]}}}.",
            field="template",
        )
    return Template(texts[0], tuple(zip(fields, texts[1:], strict=True)))
