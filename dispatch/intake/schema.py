"""The batch format as JSON Schema, for the API's documentation and for MCP clients."""

from typing import Any

from dispatch.intake.spec import BatchSpec

_SHARED = {
    "mode": "subagent is an agent loop with sandboxed Python and the task's files. direct is one call.",
    "system": "A system prompt.",
    "max_tokens": "The output limit. A low one lowers the worst-case cost.",
    "check": (
        "What an answer must pass, or else the task moves to another model. Types: contains, equals, number, "
        "regex, script, json_schema, python (assertions), rubric (graded by a model), all."
    ),
    "params": "More request fields, such as temperature.",
}
_OPTIONS = _SHARED | {
    "tasks": "Independent tasks. A string is a prompt. With a template, each is an object of columns.",
    "rows": "Another name for `tasks`.",
    "name": "Shown in lists.",
    "policy": "How models are chosen. By default it follows the flywheel's mode.",
    "use_rankings": "Whether ratings move the rules' scores.",
    "budget": "The hard cap in USD. The plan is fitted to it, unless the policy is rules.",
    "answer_value": "What a good answer is worth, in USD. More buys stronger models.",
    "preset": "A ready-made answer_value.",
    "escalations": "Further models to try after a failed check.",
    "audition": "Try a sample on several models, then route the rest on what it showed.",
    "providers": "The only providers that any call may use.",
    "seed": "Fixes the router's random draws.",
    "template": "A prompt with {column} fields, filled from each task's columns.",
    "prompt_column": "The column or key that holds the prompts.",
    "outputs": 'Fields to get from each answer, as in {"topic": "string", "mood": ["good", "bad"]}.',
    "sample": "Run this many tasks, then pause with a corrected quote.",
    "repeats": "Pay for identical tasks separately.",
    "tool_servers": "Configured MCP servers whose tools the agents may use.",
    "judge": "The model that grades rubrics.",
    "concurrency": "Tasks at once. By default it finds each provider's limit.",
    "tries": "Failed calls after which a task gives up.",
    "max_steps": "Steps in an agent's loop.",
    "call_timeout": "Seconds.",
    "task_timeout": "Seconds.",
    "confirm": "Accept a quote above the confirmation threshold, or pay again for the same tasks.",
    "columns": "The order of your own columns in exports.",
}
_TASK = _SHARED | {
    "id": "Your name for the task, unique in the batch. By default its position, from 1.",
    "prompt": "The text to answer.",
    "messages": "In place of `prompt`: a conversation in OpenAI's shape.",
    "kind": "reasoning, coding, longcontext, fast, general or a plugin's. By default read from the prompt.",
    **dict.fromkeys(("reasoning", "coding", "long_context", "fast"), "A hint of the kind."),
    "model": "Pins the task to this provider/id.",
    "expected": "Text that the answer must contain.",
    "files": "Name → text, for the model to read.",
    "tools": "OpenAI function definitions, passed to the model.",
    "data": "Your own values. They are not sent to a model, and come back with the result.",
}


def batch_schema(ref_template: str = "#/$defs/{model}") -> dict[str, Any]:
    """Each key's camelCase spelling is listed too, without a description."""
    schema = BatchSpec.model_json_schema(ref_template=ref_template)
    for described, meanings in ((schema, _OPTIONS), (schema["$defs"]["TaskSpec"], _TASK)):
        properties = described["properties"]
        properties |= {name: properties[name] | {"description": text} for name, text in meanings.items()}
    return schema
