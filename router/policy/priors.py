"""What is believed of a model before it has answered anything."""

import math

from router.policy.cards import ModelCard
from router.policy.choice import TaskType

# USD per million tokens, three read for each one written. Free models count as very cheap ones.
_TYPICAL_PRICE, _LOWEST_PRICE = 1.0, 0.02
_RANKS_PER_STANDING = 2.0

_ANSWER_TOKENS: dict[TaskType, int] = {"code": 500, "writing": 500, "research": 600, "maths": 300}
_PLAIN_ANSWER_TOKENS = 200
THINKING_TOKENS = 1_200


def standing(card: ModelCard) -> float:
    """About -2 for the weakest models and 2 for the strongest: by rank where one is given, else by price."""
    if not card.ranks_guessed:
        return (card.strength - 6) / _RANKS_PER_STANDING
    price = (0.75 * card.input_price + 0.25 * card.output_price) * 1e6
    return 2.5 * math.tanh(math.log(max(price, _LOWEST_PRICE) / _TYPICAL_PRICE) / 4)


def answer_tokens(task_type: TaskType, input_tokens: int) -> int:
    """The length of the answer itself, without any thinking."""
    if task_type == "translation":
        return max(input_tokens, 20)
    return _ANSWER_TOKENS.get(task_type, _PLAIN_ANSWER_TOKENS)
