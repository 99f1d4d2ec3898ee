"""What is believed of a model before it has answered anything."""

import math
import re

from router.policy.cards import ModelCard
from router.policy.choice import TaskType
from router.policy.demand import Demand

# USD per million tokens, three read for each one written. Free models count as very cheap ones.
_TYPICAL_PRICE, _LOWEST_PRICE = 1.0, 0.02
_RANKS_PER_STANDING = 2.0
# A price says far less than a rank does: many cheap models are newer, and better, than dear ones.
_MOST_FOR_PRICE = 0.45
_FOR_REASONING = 0.75

_ANSWER_TOKENS: dict[TaskType, int] = {"code": 500, "writing": 500, "research": 600, "maths": 300}
PLAIN_ANSWER_TOKENS = 200
_ASKED_LENGTH = re.compile(r"(?<![\d,.])([1-9]\d?,\d{3}|[1-9]\d{1,4})[- ]?(?:words?\b|字)", re.ASCII)
_OPENING, _TOKENS_PER_WORD = 300, 1.3
THINKING_TOKENS = 1_200


def standing(card: ModelCard) -> float:
    """0 for a middling model and 2 for the very strongest: by rank where one is given, else by price."""
    if not card.ranks_guessed:
        return (card.strength - 6) / _RANKS_PER_STANDING
    price = max((0.75 * card.input_price + 0.25 * card.output_price) * 1e6, _LOWEST_PRICE)
    return _MOST_FOR_PRICE * math.tanh(math.log(price / _TYPICAL_PRICE) / 4) + _FOR_REASONING * card.reasoning


def answer_tokens(task_type: TaskType, demand: Demand) -> int:
    """The length of the answer itself, without any thinking."""
    if task_type == "translation":
        return max(demand.input_tokens, 20)
    if task_type == "writing" and (
        asked := _ASKED_LENGTH.search(demand.template or demand.text, 0, _OPENING)
    ):
        return round(int(asked[1].replace(",", "")) * _TOKENS_PER_WORD)
    return _ANSWER_TOKENS.get(task_type, PLAIN_ANSWER_TOKENS)
