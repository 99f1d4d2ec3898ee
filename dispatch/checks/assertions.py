"""The `python` check: assertions about the answer, or about the code in it."""

import ast
import builtins
import re
import textwrap
from functools import cached_property
from typing import Self

from pydantic import Field, model_validator

from dispatch.checks.answers import code_blocks, extract_json
from dispatch.checks.check import PASSED, Check, CheckResult
from dispatch.sandbox import Ending, parse_python, run_python

_GIVEN = {"answer", "question", "data"}
_PYTHON_LABELS = {"python", "python3", "py", ""}
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_MOST_CODE_CHARACTERS = 100_000
# The sandbox doesn't call some special methods, so a TypeError may be its doing. It ignores
# __bool__ silently.
_SPECIAL_METHOD = re.compile(r"def __(?!init__|repr__|str__|eq__)\w+__\(")


class Python(Check):
    value: str = Field(min_length=1, max_length=_MOST_CODE_CHARACTERS)

    @cached_property
    def _source(self) -> str:
        return textwrap.dedent(self.value)

    @cached_property
    def _free_names(self) -> set[str]:
        tree = parse_python(self._source)
        if not any(isinstance(node, ast.Assert | ast.Raise) for node in ast.walk(tree)):
            raise ValueError("value: there is no assert, so it could never fail")
        # `answer = answer.strip()` binds the name and needs it too.
        return _free_names(tree) | (_bound_names(tree) & _GIVEN)

    @cached_property
    def _needs(self) -> set[str]:
        """The names that the assertions use and don't define: the answer's code must."""
        return self._free_names - _GIVEN - set(dir(builtins))

    @model_validator(mode="after")
    def _parses(self) -> Self:
        try:
            _ = self._needs
        except SyntaxError as error:
            raise ValueError(f"value: {_describe(error)}") from None
        return self

    async def run(self, answer: str, question: str) -> CheckResult:
        if self._needs and len(answer) > _MOST_CODE_CHARACTERS:
            return CheckResult(None, "The answer is too long to run.")
        try:
            program = _program(answer, self._needs) if self._needs else ""
        except SyntaxError as error:
            return CheckResult(False, f"The answer holds no valid Python: {_describe(error)}")
        # Only what the assertions ask for is set, so as not to overwrite the answer's own variables.
        given = {"answer": answer, "question": question, "data": extract_json(answer)}
        variables = {name: given[name] for name in self._free_names & _GIVEN}
        run = await run_python(program, self._source, variables=variables)
        if run.ending is Ending.FINISHED:
            return PASSED
        detail = f"{run.error[:300]} (at: {run.line})" if run.line else run.error[:300]
        if run.ending is Ending.RAISED:
            doubtful = "def __bool__" in program or (
                run.error.startswith("TypeError") and _SPECIAL_METHOD.search(program)
            )
            return CheckResult(None if doubtful else False, detail)
        return CheckResult(False if run.ending is Ending.OVER_LIMIT and program else None, detail)


def _program(answer: str, needs: set[str]) -> str:
    """The answer's code, without its demonstrations."""
    blocks = [block.text for block in code_blocks(answer) if block.language in _PYTHON_LABELS]
    statements: list[ast.stmt] = []
    errors: list[SyntaxError] = []
    for block in blocks or [answer.strip("`")]:
        try:
            tree = parse_python(textwrap.dedent(block))
        except SyntaxError as error:  # sample output and shell commands come in unlabelled blocks too
            errors.append(error)
            continue
        defines = any(isinstance(node, (*_DEFINITIONS, ast.Import, ast.ImportFrom)) for node in tree.body)
        if defines or needs & _bound_names(tree):
            statements += tree.body
    if errors and not statements:
        raise errors[0]
    try:
        return "\n".join(ast.unparse(node) for node in _without_demonstration(statements, needs))
    except RecursionError:
        raise SyntaxError("it is nested too deeply") from None


def _without_demonstration(statements: list[ast.stmt], needs: set[str]) -> list[ast.stmt]:
    """Drop prints and self-tests, and whatever follows the last statement that the definitions rely on."""
    kept = [node for node in statements if not _is_demonstration(node)]
    relied_on = needs | {
        name for node in kept if isinstance(node, _DEFINITIONS) for name in _free_names(node)
    }
    while kept and not isinstance(kept[-1], _DEFINITIONS) and not _touches(kept[-1], relied_on):
        kept.pop()
    return kept


def _is_demonstration(node: ast.stmt) -> bool:
    match node:
        case ast.Assert() | ast.If(test=ast.Compare(left=ast.Name(id="__name__"))):
            return True
        case ast.Expr(value=ast.Call(func=ast.Name(id="print"))):
            return True
    return False


def _touches(statement: ast.stmt, names: set[str]) -> bool:
    """Whether it may set one of the names, or change what one holds."""
    changed = {
        node.value.id
        for node in ast.walk(statement)
        if isinstance(node, ast.Attribute | ast.Subscript) and isinstance(node.value, ast.Name)
    }
    return bool(names & (changed | _bound_names(statement)))


def _free_names(tree: ast.AST) -> set[str]:
    return {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)} - _bound_names(tree)


def _bound_names(tree: ast.AST) -> set[str]:
    names: set[str] = set()
    for node in ast.walk(tree):
        match node:
            case ast.Name(id=name, ctx=ast.Store()) | ast.arg(arg=name):
                names.add(name)
            case ast.alias(name=module, asname=alias):
                names.add(alias or module.partition(".")[0])
            case ast.FunctionDef(name=name) | ast.AsyncFunctionDef(name=name) | ast.ClassDef(name=name):
                names.add(name)
            case ast.ExceptHandler(name=str(name)) | ast.MatchAs(name=str(name)):
                names.add(name)
    return names


def _describe(error: SyntaxError) -> str:
    return f"{error.msg} (line {error.lineno})" if error.lineno else error.msg
