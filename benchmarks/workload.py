"""The made-up registry and prompts that every side is given."""

import random
from dataclasses import dataclass
from itertools import count

# What the test provider answers to everything.
ANSWER_TOKENS = 50
ANSWER = "".join(f" word{number}" for number in range(ANSWER_TOKENS))

_PROVIDERS = ("northwind", "harbor", "summit", "meadow", "quarry")
# id, strength, speed, USD per million input tokens, tags. Each provider has its own take on these six.
_RANGE = (
    ("nano", 3, 9, 0.05, "fast"),
    ("flash", 5, 8, 0.2, "fast longContext"),
    ("chat", 6, 6, 0.6, ""),
    ("coder", 7, 6, 0.9, "coding"),
    ("think", 8, 3, 1.5, "reasoning"),
    ("max", 9, 3, 4.0, "reasoning coding longContext"),
)

_SUBJECTS = (
    *("the invoice", "our night shift", "the new kettle", "a late parcel", "the billing service"),
    *("the garden lease", "this firmware update", "the quarterly forecast", "the school bus route"),
)
_REMARKS = (
    *("arrived two days after the promised date", "works better than the one it replaced"),
    *("was changed without notice", "costs more than we planned for", "fails whenever the network drops"),
    *("needs a second signature", "was praised by most of those who tried it", "has not been checked"),
)
# An instruction, and the most sentences of material that follow it.
_REQUESTS = (
    ("Label this ticket as billing, bug or question.", 4),
    ("Translate into German:", 3),
    ("Summarise these notes in three points.", 40),
    ("Write a polite reply to this customer.", 8),
    ("Extract every date and amount as JSON.", 12),
    ("Write a Python function that merges {a} sorted lists in O(n log k), with tests.", 1),
    ("Fix the bug:\n```js\nconst total = rows.reduce((sum, row) => sum + row.price * {a}, '{b}')\n```", 1),
    ("Write a SQL query for the top {a} customers by revenue over {b} days.", 2),
    ("A tank fills in {a} minutes and drains in {b}. With both open, when is it full? Think it through.", 0),
    ("Prove that the sum of the first {a} odd numbers is a square, then generalise.", 0),
    ("What is {a} × {b}?", 0),
    ("请用一句话概括这条评论：包装很好，但是等了{a}天才送到，花了{b}元。", 0),
)


@dataclass(frozen=True)
class Model:
    provider: str
    id: str
    strength: int
    speed: int
    input_price: float
    output_price: float
    tags: tuple[str, ...]


def models() -> list[Model]:
    chance, made = random.Random(0), []
    for provider in _PROVIDERS:
        for name, strength, speed, usual_price, tags in _RANGE:
            ranks = strength + chance.randint(-1, 1), speed + chance.randint(-1, 1)
            price = round(usual_price * chance.uniform(0.6, 1.6), 3)
            made.append(Model(provider, f"{provider}-{name}", *ranks, price, 4 * price, tuple(tags.split())))
    return made


def base_url(port: int, provider: str) -> str:
    return f"http://127.0.0.1:{port}/{provider}/v1"


def registry(port: int) -> dict[str, object]:
    return {
        "providers": {
            provider: {
                "baseURL": base_url(port, provider),
                "models": [_described(model) for model in models() if model.provider == provider],
            }
            for provider in _PROVIDERS
        }
    }


def _described(model: Model) -> dict[str, object]:
    return {
        "id": model.id,
        "name": model.id.title(),
        "strength": model.strength,
        "speed": model.speed,
        "price": {"input": f"{model.input_price:.3f}", "output": f"{model.output_price:.3f}"},
        **dict.fromkeys(model.tags, True),
    }


class Writer:
    """Gives the same texts in every run, and never one twice, so that no answer can be reused."""

    def __init__(self) -> None:
        self._chance = random.Random(0)
        self._numbers = count(1)

    def prompts(self, how_many: int) -> list[str]:
        return [self._prompt() for _ in range(how_many)]

    def reviews(self, how_many: int) -> list[str]:
        return [f"{self._sentences(self._chance.randint(1, 4))} {self._mark()}" for _ in range(how_many)]

    def _prompt(self) -> str:
        request, most = self._chance.choice(_REQUESTS)
        request = request.format(a=self._chance.randint(2, 60), b=self._chance.randint(61, 999))
        return f"{request}\n{self._sentences(self._chance.randint(most // 4, most))} {self._mark()}"

    def _sentences(self, how_many: int) -> str:
        pick, day = self._chance.choice, self._chance.randint
        return " ".join(f"On May {day(1, 31)}, {pick(_SUBJECTS)} {pick(_REMARKS)}." for _ in range(how_many))

    def _mark(self) -> str:
        return f"(ref. {next(self._numbers)})"
