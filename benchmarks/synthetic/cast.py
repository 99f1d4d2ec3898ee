"""The made-up providers, models, keys and prompts of a synthetic history."""

from typing import NamedTuple

KEYS = ("support-bot", "code-agent", "search-api", "nightly-jobs")
REPORTS_COST = "relay"  # this provider says what each call cost

# provider, id, strength, speed, USD per million tokens in and out, tags
_MODELS = (
    ("northwind", "atlas-large", 10, 3, "5", "25", "reasoning coding longContext"),
    ("northwind", "atlas", 8, 6, "1.25", "8", "reasoning coding"),
    ("northwind", "atlas-mini", 5, 9, "0.15", "0.6", "fast"),
    ("relay", "sage-pro", 9, 4, "3", "15", "reasoning coding longContext"),
    ("relay", "sage", 7, 7, "0.8", "4", "coding"),
    ("relay", "sage-lite", 4, 10, "0.08", "0.3", "fast"),
    ("harbor", "tide-think", 8, 4, "0.55", "2.2", "reasoning"),
    ("harbor", "tide-coder", 7, 6, "0.4", "1.6", "coding"),
    ("harbor", "tide-flash", 5, 9, "0.1", "0.4", "fast"),
    ("lab", "oak-70b", 6, 5, "0.3", "0.9", "longContext"),
    ("lab", "oak-8b", 3, 9, "0.03", "0.08", "fast"),
    ("lab", "oak-preview", 6, 6, "", "", "coding"),  # has no price, so its costs are guesses
)


class Theme(NamedTuple):
    name: str
    kind: str
    prompt: str  # with a place for a number
    input_tokens: int
    output_tokens: int


THEMES = (
    Theme(
        "Ticket triage", "fast", "Label ticket {} as billing, bug or question: I was charged twice.", 350, 12
    ),
    Theme("Review sentiment", "fast", "评论 {}：包装很好，但是送货太慢了。这条评论是正面还是负面？", 180, 8),
    Theme(
        "Unit tests", "coding", "Write pytest tests for the function parse_order_{} in Python.", 2_400, 700
    ),
    Theme("SQL migration", "coding", "Rewrite report query {} for PostgreSQL and fix its join.", 1_500, 400),
    Theme("Maths set", "reasoning", "Prove that n^5 - n is divisible by 30, then check n = {}.", 140, 1_300),
    Theme("Contract summaries", "general", "Summarise the duties in contract {} in five points.", 9_000, 350),
    Theme("Product copy", "general", "Write a friendly description of catalogue item {}.", 420, 220),
)


def registry() -> dict[str, object]:
    providers: dict[str, object] = {}
    for provider in dict.fromkeys(row[0] for row in _MODELS):
        models = [_model(*row[1:]) for row in _MODELS if row[0] == provider]
        # Nothing is ever sent to this address: a synthetic history leaves no task waiting.
        address = f"https://{provider}.invalid/v1"
        providers[provider] = {"displayName": provider.title(), "baseURL": address, "models": models}
    return {"providers": providers}


def _model(id_: str, strength: int, speed: int, input_: str, output: str, tags: str) -> dict[str, object]:
    model: dict[str, object] = {"id": id_, "name": id_.title(), "strength": strength, "speed": speed}
    if input_:
        model["price"] = {"input": input_, "output": output, "cacheRead": f"{float(input_) / 10:.4f}"}
    return model | dict.fromkeys(tags.split(), True)
