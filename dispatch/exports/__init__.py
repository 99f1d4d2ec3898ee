"""A batch's results, and the files that they are exported as."""

from dispatch.exports.formats import CONTENT_TYPES, Format, export
from dispatch.exports.result import Result, results

__all__ = ["CONTENT_TYPES", "Format", "Result", "export", "results"]
