"""The rule router: gate, score, adjust, pick. It reads the registry and the rankings, and nothing else."""

from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from router.policy.cards import ModelCard, Tier
from router.policy.choice import Candidate, Reading
from router.policy.demand import Demand
from router.policy.eligibility import Providers, room, why_none, why_unfit
from router.policy.kinds import COMMON_ADJUSTMENTS, GENERAL, Kind

SHORTLIST = 5
UNAVAILABLE = -1000.0

BOOST_DAYS = 30
BOOST_MIN_TRIALS = 3
PROMOTE_AT, PROMOTION = 0.9, 1.5
DEMOTE_AT, DEMOTION = 0.4, -3.0

_LIMITS_KEPT = 1_000  # clients choose max_tokens, so its values are without end


class Record(NamedTuple):
    """One model's rated answers of one kind."""

    trials: int
    successes: int

    @property
    def boost(self) -> float:
        if self.trials < BOOST_MIN_TRIALS:
            return 0.0
        rate = self.successes / self.trials
        return PROMOTION if rate >= PROMOTE_AT else DEMOTION if rate <= DEMOTE_AT else 0.0


Records = Mapping[tuple[str, str], Record]  # by model and kind


@dataclass(frozen=True, slots=True, eq=False)
class Ruling:
    """The rules' answer. Tasks that look alike to the rules share one, and it is hashable."""

    kind: str
    winner: ModelCard | None  # None when no model can serve; the rationale says why
    rationale: str
    candidates: tuple[Candidate, ...]  # the top five
    ranked: tuple[ModelCard, ...]  # those that can serve and pass the gate, best first
    eligible: tuple[ModelCard, ...]  # all that can serve, whatever their tags, best first

    def best_in(self, tier: Tier) -> ModelCard | None:
        return next((card for card in self.ranked if card.tier == tier), None)


def score(card: ModelCard, kind: Kind, record: Record | None = None) -> Candidate:
    terms = [(_label(trait), weight * getattr(card, trait)) for trait, weight in kind.weights.items()]
    adjustments = {**COMMON_ADJUSTMENTS, **kind.adjustments}
    terms += [(f"{_label(tag)} model", amount) for tag, amount in adjustments.items() if getattr(card, tag)]
    if record:
        terms.append(("ratings", record.boost))
    if card.unavailable:
        terms.append(("unavailable", UNAVAILABLE))
    # Rounded, so that scores which are equal on paper tie here too.
    rounded = tuple((name, round(float(amount), 6)) for name, amount in terms if amount)
    return Candidate(card.name, round(sum(amount for _, amount in rounded), 6), rounded)


class Rules:
    """Scores each model once per kind, and ranks once per set of models that can serve.

    Give empty `records` to route without the rankings.
    """

    def __init__(
        self,
        cards: Sequence[ModelCard],
        kinds: Mapping[str, Kind],
        records: Records,
        providers: Providers = None,
    ) -> None:
        self._cards = cards
        self._kinds = kinds
        self._records = records
        self._providers = providers
        self._scored: dict[str, list[tuple[ModelCard, Candidate]]] = {}
        self._rooms: dict[tuple[int | None, bool], list[int]] = {}
        self._rulings: dict[tuple[object, ...], Ruling] = {}

    def rule(self, demand: Demand, reading: Reading) -> Ruling:
        """`demand.pinned` is not looked at: this is what the rules would do."""
        limits = demand.max_tokens, demand.least_reasoning
        if (rooms := self._rooms.get(limits)) is None:
            if len(self._rooms) >= _LIMITS_KEPT:
                self._rooms, self._rulings = {}, {}
            rooms = self._rooms[limits] = sorted(room(card, demand) for card in self._cards)
        outgrown = bisect_left(rooms, demand.input_tokens)
        origin = demand.kind or (reading.kind, reading.signals[:1])
        key = origin, limits, outgrown, demand.needs_tools, demand.needs_images, demand.excluded
        if (ruling := self._rulings.get(key)) is None:
            ruling = self._work_out(demand, reading)
            if ruling.winner is not None:  # a refusal may name the prompt's own length
                self._rulings[key] = ruling
        return ruling

    def _work_out(self, demand: Demand, reading: Reading) -> Ruling:
        kind = self._kinds.get(demand.kind or reading.kind)
        if kind is None:
            reason = f"There is no kind {demand.kind!r}. The kinds are {', '.join(self._kinds)}."
            return Ruling(demand.kind or reading.kind, None, reason, (), (), ())
        origin = _origin(demand, reading)
        fit, gated = self._standings(kind, demand)
        if kind.gate and not demand.kind and not _available(gated):
            origin += f" No available model is tagged {_label(kind.gate)}, so it is routed as general."
            kind = GENERAL
            fit, gated = self._standings(kind, demand)

        ranked, eligible = _available(gated), _available(fit)
        candidates = tuple(candidate for _, candidate in gated[:SHORTLIST])
        if ranked:
            rationale = f"{origin} {_why_it_won(gated, self._records.get((ranked[0].name, kind.name)))}"
        elif eligible:
            rationale = _why_gated(kind, demand, gated)
        else:
            rationale = why_none(self._cards, demand, self._providers)
        return Ruling(kind.name, ranked[0] if ranked else None, rationale, candidates, ranked, eligible)

    def _standings(self, kind: Kind, demand: Demand) -> tuple["_Standings", "_Standings"]:
        """The models that fit the task, best first; and those of them that pass the gate."""
        if (scored := self._scored.get(kind.name)) is None:
            scored = [
                (card, score(card, kind, self._records.get((card.name, kind.name)))) for card in self._cards
            ]
            scored.sort(key=lambda it: (bool(it[0].unavailable), -it[1].score, -it[0].strength, it[0].name))
            self._scored[kind.name] = scored
        fit = [each for each in scored if not why_unfit(each[0], demand, self._providers)]
        return fit, [each for each in fit if kind.gate is None or getattr(each[0], kind.gate)]


_Standings = list[tuple[ModelCard, Candidate]]


def _available(standings: _Standings) -> tuple[ModelCard, ...]:
    return tuple(card for card, _ in standings if not card.unavailable)


def _label(trait: str) -> str:
    return trait.replace("_", " ")


def _origin(demand: Demand, reading: Reading) -> str:
    if demand.kind:
        return f"The task asks for {demand.kind}."
    if not reading.signals:
        return "Nothing matched in the prompt, so it counts as a general task of middle complexity."
    return f"Read as {reading.kind} ({reading.signals[0]})."


def _why_it_won(standings: _Standings, record: Record | None) -> str:
    (winner, first), *others = [each for each in standings if not each[0].unavailable]
    rated = ""
    if record and record.boost:
        rated = (
            f" The winner has {record.boost:+g} for its ratings: {record.successes} good of {record.trials}."
        )
    if not others:
        return f"{winner.name} is the only available model that can serve it.{rated}"
    runner_up, second = others[0]
    if first.score == second.score:
        edge = "is stronger" if winner.strength > runner_up.strength else "its name sorts first"
        return f"{winner.name} ties with {runner_up.name} at {first.score:.4g}, and {edge}.{rated}"
    own, theirs = dict(first.terms), dict(second.terms)
    lead = max(own | theirs, key=lambda term: own.get(term, 0) - theirs.get(term, 0))
    cause = f"mostly on {lead}" if lead in own else f"which loses {-theirs[lead]:g} ({lead})"
    margin = first.score - second.score
    return f"{winner.name} scores {first.score:.4g}, {margin:.3g} above {runner_up.name}, {cause}.{rated}"


def _why_gated(kind: Kind, demand: Demand, gated: _Standings) -> str:
    untried = "untried" if demand.excluded else "available"
    reason = (
        f"The task asks for {kind.name}, and no {untried} model that can serve it is tagged "
        f"{_label(kind.gate or '')}. Tag a model, add one, or leave the kind out."
    )
    if gated:
        reason += f" {gated[0][0].name} has the tag, but is unavailable: {gated[0][0].unavailable}."
    return reason
