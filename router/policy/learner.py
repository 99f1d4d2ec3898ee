"""The learner: a fold over events. Applying one only files it; `belief` fits what has changed since."""

from dataclasses import dataclass, field
from typing import Self

import msgspec

from router.policy import exp3
from router.policy.belief import Belief
from router.policy.complaints import Answers, Complaint, Complaints, Weighed
from router.policy.events import Event, Finished, Rated
from router.policy.experts import experience
from router.policy.experts.experience import MILLIONTHS, Experience, tabulate
from router.policy.experts.knn import Knn
from router.policy.experts.linucb import LinUcb
from router.policy.experts.ucb import Ucb
from router.policy.features import PACKED_BYTES, Floats
from router.policy.quality import FullFit, Quality, settled_count
from router.policy.ratings import Rating, Ratings, score
from router.policy.usage import KEPT_PER_MODEL, Usage, Use

__all__ = ["Belief", "Learner"]

_VERSION = 2
_LONGEST_WAIT = 256  # attempts, before they are fitted
_FIRST_USES = 4  # a model's first few are fitted at once: they say the most about its cost
_ERROR_HALF_LIFE = 300  # attempts of any model, so that one which is avoided is forgiven
_OWN_ERROR_FADING = 0.95
_CURIOUS_ABOVE = 0.02  # the share of attempts that are rated
_MEMORY = 5_000  # unrated attempts beyond these make no difference


@dataclass(slots=True)
class _Errors:
    failures: float = 0.0
    attempts: float = 0.0
    as_of: int = 0


@dataclass(slots=True)
class _State:
    """Attempts are settled in groups, at points that depend on the events alone, so fits can be reused."""

    version: int = _VERSION
    finished: int = 0
    rated: int = 0
    answers: dict[str, Answers] = field(default_factory=dict)
    errors: dict[str, _Errors] = field(default_factory=dict)
    uses: dict[str, list[Use]] = field(default_factory=dict)
    debuts: dict[str, int] = field(default_factory=dict)  # how many attempts came before each model's first
    new_uses: list[tuple[str, Use]] = field(default_factory=list)
    experiences: dict[int, Experience] = field(default_factory=dict)
    new_experiences: dict[int, Experience] = field(default_factory=dict)
    ratings: list[Rating] = field(default_factory=list)


class Learner:
    """Not thread-safe; its beliefs are."""

    def __init__(self) -> None:
        self._start(_State())

    def _start(self, state: _State) -> None:
        self._state = state
        self._ratings = Ratings(state.ratings)
        self._belief: Belief | None = None
        self._usage: Usage | None = None
        self._experts: tuple[Ucb, LinUcb, Knn] | None = None
        self._full: tuple[FullFit, Floats] | None = None
        self._quality: tuple[Quality, Floats] | None = None
        self._complaints: Complaints | None = None
        self._weighed: Weighed | None = None

    def apply(self, event: Event) -> None:
        self._belief = None
        if isinstance(event, Finished | Rated):
            # A decision made while learning was off has no features.
            if len(event.context.features) != PACKED_BYTES:
                return
            if isinstance(event, Finished):
                self._finish(event)
            else:
                self._rate(event)
        else:
            self._start(_State())

    def belief(self) -> Belief:
        if self._belief is None:
            state = self._state
            if self._usage is None:
                self._usage = Usage(
                    state.uses, dict(state.debuts), min(state.finished - len(state.new_experiences), _MEMORY)
                )
            if self._experts is None:
                history = tabulate(list(state.experiences.values()))
                self._experts = Ucb(history), LinUcb(history), Knn(history)
            quality, credit = self._from_ratings()
            log_weights = exp3.log_weights(credit)
            rated_share = (state.rated + 1) / (min(state.finished, _MEMORY) + 1)
            self._belief = Belief(
                quality=quality,
                usage=self._usage,
                ucb=self._experts[0],
                linucb=self._experts[1],
                knn=self._experts[2],
                log_weights=log_weights,
                probabilities=exp3.probabilities(log_weights, state.finished),
                failure_rates={model: self._failure_rate(errors) for model, errors in state.errors.items()},
                curiosity=min(1.0, rated_share / _CURIOUS_ABOVE),
                finished=state.finished,
                rated=state.rated,
            )
        return self._belief

    def to_bytes(self) -> bytes:
        self._state.ratings = self._ratings.all
        return msgspec.msgpack.encode(self._state)

    @classmethod
    def from_bytes(cls, snapshot: bytes) -> Self:
        state = msgspec.msgpack.decode(snapshot, type=_State)
        if state.version != _VERSION:
            raise ValueError(f"The snapshot is of version {state.version}, not {_VERSION}.")
        learner = cls()
        learner._start(state)
        return learner

    def _finish(self, event: Finished) -> None:
        state, context = self._state, event.context
        state.finished += 1
        self._count_error(event)
        state.new_experiences[event.id] = Experience(
            context.type,
            context.complexity,
            context.input_tokens,
            context.features,
            context.tier,
            round(event.reward * MILLIONTHS),
        )
        due = len(state.new_experiences) >= min(state.finished // 8, _LONGEST_WAIT)
        if event.answered:
            state.answers.setdefault(event.model, Answers()).add(event.id)
        if event.answered and event.input_tokens > 0 and event.output_tokens >= 0:
            guessed = context.input_tokens, context.guessed_output
            state.new_uses.append(
                (event.model, Use(context.features, *guessed, event.input_tokens, event.output_tokens))
            )
            due |= len(state.uses.get(event.model, ())) < _FIRST_USES
        if due:
            self._settle()

    def _settle(self) -> None:
        state = self._state
        for model, use in state.new_uses:
            state.uses.setdefault(model, []).append(use)
            state.debuts.setdefault(model, state.finished)
        for uses in state.uses.values():
            del uses[:-KEPT_PER_MODEL]
        state.experiences = dict(
            [*state.experiences.items(), *state.new_experiences.items()][-experience.KEPT :]
        )
        state.new_uses, state.new_experiences = [], {}
        self._usage = self._experts = None

    def _count_error(self, event: Finished) -> None:
        state = self._state
        if event.answered and event.model not in state.errors:
            return
        errors = state.errors.setdefault(event.model, _Errors())
        fading = _OWN_ERROR_FADING * 0.5 ** ((state.finished - errors.as_of) / _ERROR_HALF_LIFE)
        errors.failures = errors.failures * fading + (not event.answered)
        errors.attempts = errors.attempts * fading + 1
        errors.as_of = state.finished
        if errors.failures < 0.01:
            del state.errors[event.model]

    def _failure_rate(self, errors: _Errors) -> float:
        fading = 0.5 ** ((self._state.finished - errors.as_of) / _ERROR_HALF_LIFE)
        # The first failure is let off, and a few clean attempts are assumed: every provider has hiccups.
        return float(max(errors.failures * fading - 1, 0) / (errors.attempts * fading + 5))

    def _rate(self, event: Rated) -> None:
        state, context, verdict = self._state, event.context, event.after
        state.rated += (verdict is not None) - (event.before is not None)
        rating = None
        if verdict is not None:
            value = score(verdict)
            rating = Rating(
                event.id,
                event.model,
                context.features,
                context.input_tokens,
                context.standing,
                value,
                verdict.origin,
                verdict.correct,
                exp3.credits(context, event.model, value),
            )
        self._ratings.replace(event.id, rating)
        self._quality = self._complaints = None

        settled = event.id in state.experiences
        holder = state.experiences if settled else state.new_experiences
        if (known := holder.get(event.id)) is not None:  # else it has faded, and its reward with it
            holder[event.id] = known._replace(reward=known.reward + round(event.correction * MILLIONTHS))
        if settled:
            self._experts = None

    def _from_ratings(self) -> tuple[Quality, Floats]:
        """The quality model, and the experts' credit."""
        if self._complaints is None:
            self._complaints = Complaints(self._ratings.all)
        weighed = self._complaints.weigh(self._state.answers)
        if self._quality is None or weighed != self._weighed:
            count = settled_count(len(self._ratings.all))
            settled, newer = self._ratings.all[:count], self._ratings.all[count:]
            earlier = {
                key: each for key, each in weighed.complaints.items() if not newer or key < newer[0].id
            }
            if self._full is None or (self._full[0].ratings, self._full[0].complaints) != (settled, earlier):
                self._full = FullFit(settled, earlier), exp3.add_up(_credits(settled, earlier))
            self._weighed = weighed
            self._quality = (
                Quality(self._full[0], newer, weighed),
                exp3.add_up(_credits(newer, weighed.complaints), self._full[1]),
            )
        return self._quality


def _credits(ratings: list[Rating], complaints: dict[int, Complaint]) -> list[tuple[float, ...]]:
    """Complaints that are only a selection of slips would count against whoever is followed most."""
    return [exp3.NO_CREDIT if each.id in complaints else each.credits for each in ratings]
