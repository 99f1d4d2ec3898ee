"""The models that can be called, as columns, with what routing would otherwise work out on every call."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from router.policy.cards import TIERS, ModelCard
from router.policy.demand import Demand
from router.policy.eligibility import Providers
from router.policy.features import Floats
from router.policy.kinds import Kind
from router.policy.priors import THINKING_TOKENS, standing
from router.policy.rules import Records, Rules, Ruling

_FIELDS_KEPT = 512


@dataclass(frozen=True, slots=True)
class Field:
    """The models open to a task. Tasks that the rules cannot tell apart share one."""

    table: Floats  # by model: 0 if it is open and else minus infinity; its output limit; its thinking tokens
    rules_column: int
    tier_columns: tuple[int, ...]  # the rules' pick in each tier; -1 where the tier is empty


class Lineup:
    def __init__(self, cards: tuple[ModelCard, ...]) -> None:
        self.registry = cards
        self.by_name = {card.name: card for card in cards}
        self.cards = tuple(card for card in cards if not card.unavailable)
        self.names = tuple(card.name for card in self.cards)
        self.columns = {name: column for column, name in enumerate(self.names)}
        self.standings = tuple(standing(card) for card in self.cards)
        self.input_prices = np.array([card.input_price for card in self.cards], np.float32)
        self.output_prices = np.array([card.output_price for card in self.cards], np.float32)
        self._rules: dict[tuple[Providers, bool], tuple[Mapping[str, Kind], Records, Rules]] = {}
        self._fields: dict[tuple[object, ...], Field] = {}

    def rules(self, kinds: Mapping[str, Kind], records: Records, providers: Providers) -> Rules:
        key = providers, bool(records)
        known = self._rules.get(key)
        if known is None or known[0] != kinds or known[1] != records:
            kinds, records = dict(kinds), dict(records)
            known = self._rules[key] = kinds, records, Rules(self.registry, kinds, records, providers)
        return known[2]

    def field(self, ruling: Ruling, demand: Demand, only: ModelCard | None) -> Field:
        """`only` narrows the field to one model."""
        key = ruling, demand.kind, demand.max_tokens, demand.least_reasoning, only and only.name
        if (field := self._fields.get(key)) is None:
            if len(self._fields) >= _FIELDS_KEPT:
                self._fields.clear()
                self._rules.clear()
            field = self._fields[key] = self._work_out(ruling, demand, only)
        return field

    def _work_out(self, ruling: Ruling, demand: Demand, only: ModelCard | None) -> Field:
        # A kind that was only inferred does not gate the flywheel: evidence can outweigh a missing tag.
        open_cards = (only,) if only else ruling.ranked if demand.kind else ruling.eligible
        names = {card.name for card in open_cards}
        by_rules = (only,) if only else ruling.ranked
        in_tier = {card.tier: self.columns[card.name] for card in reversed(by_rules)}
        thinking = 0 if demand.least_reasoning else THINKING_TOKENS
        table = [
            [0 if name in names else -np.inf for name in self.names],
            [demand.output_limit(card) for card in self.cards],
            [thinking * card.reasoning for card in self.cards],
        ]
        return Field(
            np.array(table, np.float32),
            self.columns[by_rules[0].name],
            tuple(in_tier.get(tier, -1) for tier in TIERS),
        )


@dataclass(frozen=True, slots=True)
class _Registry:
    """A cache key that spares hashing every card on every call."""

    cards: tuple[ModelCard, ...]

    def __hash__(self) -> int:
        return len(self.cards)


def line_up(cards: Sequence[ModelCard]) -> Lineup:
    return _line_up(_Registry(tuple(cards)))


@lru_cache(maxsize=4)
def _line_up(registry: _Registry) -> Lineup:
    return Lineup(registry.cards)
