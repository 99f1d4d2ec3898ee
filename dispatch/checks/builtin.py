"""The built-in checks, registered as a plugin's are."""

from dispatch.checks.assertions import Python
from dispatch.checks.check import CheckType
from dispatch.checks.number import Number
from dispatch.checks.patterns import Regex, Script
from dispatch.checks.rubric import Rubric
from dispatch.checks.schema import JsonSchema
from dispatch.checks.spec import All
from dispatch.checks.text import Contains, Equals
from router.plugins import hookimpl


@hookimpl
def swarm_checks() -> list[CheckType]:
    return [
        CheckType("contains", Contains),
        CheckType("equals", Equals),
        CheckType("number", Number),
        CheckType("regex", Regex),
        CheckType("script", Script),
        CheckType("json_schema", JsonSchema),
        CheckType("python", Python),
        CheckType("rubric", Rubric),
        CheckType("all", All),
    ]
