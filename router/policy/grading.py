"""Grading an audition's answers by their agreement, and choosing the one to keep."""

import json
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Mapping
from decimal import Decimal

from router.policy.cards import ModelCard
from router.policy.choice import Choice
from router.policy.events import Verdict
from router.policy.ratings import TRUST, score

SHORT_ANSWER = 200  # characters
# A judge reads the task and the answer with its instructions, and writes a short verdict.
_JUDGE_INSTRUCTION_TOKENS, _JUDGE_VERDICT_TOKENS = 250, 80

_STATED = re.compile(r"(?:\banswer(?: is\b:?|\**:)|答案[是为:]:?)\**\s*(.+)|\\boxed\{(.+)\}", re.IGNORECASE)
_FENCE = re.compile(r"\A```\w*\n|\n?```\Z")
_NUMBER = re.compile(r"[-+]?(?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?")
_WRAPPING = " \t\n\"'`*$。"


def final_answer(answer: str) -> str | None:
    """The answer without its trimmings, so that like answers are equal. None where it is not short."""
    text = _FENCE.sub("", unicodedata.normalize("NFKC", answer).strip())
    if text.startswith(("{", "[")) and len(text) <= 10 * SHORT_ANSWER:
        try:
            return json.dumps(json.loads(text), sort_keys=True, ensure_ascii=False).casefold()
        except (ValueError, RecursionError):
            pass
    if stated := _STATED.search(text.rpartition("\n")[2][-SHORT_ANSWER:]):
        text = stated[1] or stated[2]
    if len(text) > SHORT_ANSWER:
        return None
    bare = " ".join(text.strip(_WRAPPING).rstrip(".!").strip(_WRAPPING).casefold().split())
    if _NUMBER.fullmatch(bare):
        whole, _, fraction = f"{Decimal(bare.replace(',', '')):f}".partition(".")
        return f"{whole}.{fraction}".rstrip("0").rstrip(".")
    return bare[1] if re.fullmatch(r"\(\w\)", bare) else bare or text


def grade_by_agreement(answers: Mapping[str, str], choices: Mapping[str, Choice]) -> dict[str, Verdict]:
    """Both are by model. Empty where no answer stands out; a judge may then grade them.

    A vote counts for more when its model is believed better. An answer that cannot be compared is left out.
    """
    finals = {
        model: final for model, answer in answers.items() if (final := final_answer(answer)) is not None
    }
    voters: defaultdict[str, list[str]] = defaultdict(list)
    for model, final in finals.items():
        if final:
            voters[final].append(model)
    votes = {final: sum(_vote(choices[model]) for model in models) for final, models in voters.items()}
    if not votes:
        return {}
    winner, *others = sorted(votes, key=votes.__getitem__, reverse=True)
    if len(voters[winner]) < 2 or (others and votes[others[0]] == votes[winner]):
        return {}
    return {
        model: Verdict(final == winner, None, "model")
        for model, final in finals.items()
        if not _may_restate(final, winner)
    }


def best_answer(verdicts: Mapping[str, Verdict], choices: Mapping[str, Choice]) -> str:
    """Of the models in `choices`, which all answered: the best graded, and then the one believed best."""

    def merit(model: str) -> tuple[float, float]:
        verdict = verdicts.get(model)
        return (score(verdict) - 0.5) * TRUST[verdict.origin] if verdict else 0.0, _vote(choices[model])

    return max(sorted(choices), key=merit)


def cost_to_judge(judge: ModelCard, tokens: float) -> float:
    """USD, for a task and an answer of so many tokens together."""
    return (
        _JUDGE_INSTRUCTION_TOKENS + tokens
    ) * judge.input_price + _JUDGE_VERDICT_TOKENS * judge.output_price


def _vote(choice: Choice) -> float:
    """The log odds that the model is right, against one particular wrong answer of about three."""
    chance = min(max(choice.context.chance if choice.context else 0.5, 0.3), 0.99)
    return math.log(3 * chance / (1 - chance))


def _may_restate(final: str, winner: str) -> bool:
    """ "The capital is Paris" beside "Paris": it may agree, or it may deny."""
    shorter, longer = sorted((final, winner), key=len)
    if not shorter or final == winner or len(re.findall(r"[^\W\d_]{2,}|[\u3400-\u9fff]", longer)) < 2:
        return False
    return re.search(rf"(?<![a-z0-9]){re.escape(shorter)}(?![a-z0-9])", longer) is not None
