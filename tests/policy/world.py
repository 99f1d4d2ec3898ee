"""A small world of models with known abilities, and a router that learns in it."""

from collections import Counter
from itertools import count
from random import Random

from router.embedding import embed
from router.policy.audition import Audition
from router.policy.cards import ModelCard
from router.policy.demand import Demand, RouteOptions
from router.policy.events import Finished, Rated, Verdict
from router.policy.kinds import BUILTIN_KINDS
from router.policy.learner import Learner
from router.policy.reward import RewardWeights, correction
from router.policy.route import reroute, route
from router.policy.tokens import estimate_tokens

UP, DOWN = Verdict(True, None, "person"), Verdict(False, None, "person")


def card(name, price, **fields):
    return ModelCard(
        name=name, provider="acme", input_price=price / 1e6, output_price=4 * price / 1e6, **fields
    )


CARDS = (
    card("small", 0.1, tier="fast", strength=3, speed=9, cost=9),
    card("medium", 1, tier="mid", strength=6),
    card("big", 10, tier="strong", strength=9, speed=3, cost=2),
)
_THINGS = ("rivers", "trains", "bread", "winter", "glass", "horses", "maps", "bells", "salt", "owls", "ships")


def demand(text="Tell me about rivers.", **fields):
    return Demand(text=text, **{"input_tokens": estimate_tokens(text)} | fields)


def poems(how_many, **fields):
    texts = (f"Write a poem about {_THINGS[n % 11]} and {_THINGS[n % 7]}." for n in range(how_many))
    return [demand(text, **fields) for text in texts]


def sums(how_many, **fields):
    return [demand(f"Calculate {n * 37 % 991} * {n % 89} + {n}.", **fields) for n in range(how_many)]


def shares(plan):
    return Counter(choice.model for choice in plan.choices)


class World:
    def __init__(self, cards=CARDS):
        self.cards, self.learner, self.events = cards, Learner(), []
        self._ids, self._random = count(1), Random(1)

    def given(self, **overrides):
        common = {"kinds": BUILTIN_KINDS, "records": {}, "belief": self.learner.belief(), "embed": embed}
        return common | overrides

    def plan(self, demands, mode="active", force=None, **options):
        plan = route(demands, self.cards, RouteOptions(**options), **self.given(mode=mode, force=force))
        assert not plan.learner_error
        return plan

    def reroute(self, task, chooser, mode="active", force=None, **options):
        given = self.given(mode=mode, force=force, chooser=chooser)
        return reroute(task, self.cards, RouteOptions(**options), **given)

    def audition(self, **options):
        return Audition(cards=self.cards, options=RouteOptions(audition=True, **options), **self.given())

    def apply(self, event):
        self.events.append(event)
        self.learner.apply(event)

    def finish(self, choice, output_tokens=100, answered=True, reward=0.9):
        context = choice.context
        event = Finished(
            next(self._ids), choice.model, context, reward, answered, context.input_tokens, output_tokens
        )
        self.apply(event)
        return event

    def rate(self, finished, after, before=None):
        change = correction(before, after, RewardWeights())
        self.apply(Rated(finished.id, finished.model, finished.context, before, after, change))

    def draw(self, chance):
        return self._random.random() < chance

    def teach(self, abilities, tasks=poems, each=60, origin="person"):
        """Runs and rates the same tasks on every model in `abilities`."""
        planned = {model: self.plan(tasks(each, pinned=model)).choices for model in abilities}
        for number in range(each):
            for model, ability in abilities.items():
                self.rate(self.finish(planned[model][number]), Verdict(self.draw(ability), None, origin))

    def live(self, demands, ability, wave=20, **options):
        """Routes in waves, and rates by `ability(model, text)`, unless that is None."""
        picked = []
        for start in range(0, len(demands), wave):
            some = demands[start : start + wave]
            for task, choice in zip(some, self.plan(some, seed=start, **options).choices, strict=True):
                finished = self.finish(choice)
                if ability is not None:
                    self.rate(finished, UP if self.draw(ability(choice.model, task.text)) else DOWN)
                picked.append(choice.model)
        return picked

    def chance(self, model, task=None):
        return self.plan([task or poems(1, pinned=model)[0]]).choices[0].context.chance
