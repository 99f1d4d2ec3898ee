"""All that a plugin needs to import. See docs/plugins.md."""

from typing import TYPE_CHECKING

from dispatch.checks.check import Check, CheckResult, CheckType
from dispatch.tools.tool import Files, Tool, ToolError
from router.plugins import FeedbackEvent, hookimpl
from router.policy.kinds import Kind

if TYPE_CHECKING:
    from dispatch.costs.usage import Usage
    from router.learning.rankings import Rankings

__all__ = [
    "Check",
    "CheckResult",
    "CheckType",
    "FeedbackEvent",
    "Files",
    "Kind",
    "Tool",
    "ToolError",
    "hookimpl",
    "rankings",
    "usage",
]

# The readers import late, so that a plugin can be imported, and its own tests run, without Django set up.


def rankings(*, model: str = "", kind: str = "") -> "Rankings":
    """What `GET /api/rankings` answers. It reads the database, so call it from a plain function."""
    from router.learning import rankings as source

    return source.rankings(source.RankingFilter.model_validate({"model": model, "kind": kind}))


def usage() -> "Usage":
    """What `GET /api/usage` answers. It reads the database, so call it from a plain function."""
    from dispatch.costs import usage as source

    return source.usage()
