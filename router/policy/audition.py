"""An audition: run a sample of a batch on several models, grade it, and route the rest on what that taught.

It keeps no state. Its driver records the grades as verdicts, and asks again with the belief that holds them.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from random import Random
from statistics import fmean

import numpy as np

from router.policy import dial, trials
from router.policy.belief import Belief
from router.policy.cards import ModelCard
from router.policy.choice import AuditionQuote, Choice
from router.policy.choices import write_choices
from router.policy.demand import Demand, RouteOptions
from router.policy.escalation import expect
from router.policy.features import Embed
from router.policy.grading import SHORT_ANSWER, cost_to_judge
from router.policy.kinds import Kind
from router.policy.lineup import line_up
from router.policy.outlook import Outlook, Task
from router.policy.rules import Records
from router.policy.screening import screen
from router.policy.tokens import CHARACTERS_PER_TOKEN

_SURVEYED = 256

# A task's place among the demands → model → whether it was graded. Every task of every round so far is there.
Results = Mapping[int, Mapping[str, bool]]
# A task's place among the demands → the models that are to answer it, the favourite first.
Round = dict[int, tuple[str, ...]]


@dataclass(frozen=True, slots=True, kw_only=True)
class Audition:
    cards: Sequence[ModelCard]
    options: RouteOptions
    kinds: Mapping[str, Kind]
    records: Records
    belief: Belief
    embed: Embed

    def next_round(
        self, demands: Sequence[Demand], results: Results, spent: float = 0.0, judging: float = 0.0
    ) -> Round:
        """Empty when the audition is over. `demands` are the whole batch's.

        So far it has `spent` on answers that were not kept, and `judging` on a judge, both in USD.
        """
        graded = sum(any(outcomes.values()) for outcomes in results.values())
        if 4 * graded < len(results):
            return {}  # these answers cannot be graded, so more of them would teach nothing
        answers = sum(map(len, results.values()))
        found = self._survey(demands, results, judging / answers if answers else None)
        if found is None:
            return {}
        places, outlook, survey = found
        trial = trials.next_trial(survey, len(results), self._allowance - spent - judging)
        if trial is None:
            return {}
        size, panel = trial
        contenders = (
            (place, tuple(outlook.lineup.names[column] for column in panel if allowed[column]))
            for place, allowed in zip(places, outlook.allowed, strict=True)
        )
        return dict([(place, models) for place, models in contenders if len(models) > 1][:size])

    def quote(self, demands: Sequence[Demand]) -> AuditionQuote:
        found = self._survey(demands, {})
        return AuditionQuote(*trials.rehearse(found[2], self._allowance)) if found else AuditionQuote(0, 0.0)

    def choices(self, demand: Demand, models: Sequence[str]) -> dict[str, Choice]:
        """The decision for each of a task's contenders. One that can no longer serve it is left out."""
        tasks = self._screen([replace(demand, pinned=model, escalations=0) for model in models])
        if not tasks:
            return {}
        outlook = Outlook(list(tasks.values()), line_up(self.cards), self.belief, self.embed)
        value = dial.asked_value(outlook, self.options)
        why = "One of the models that answer this task in an audition for the rest of the batch."
        made = write_choices(
            outlook, expect(outlook, outlook.rules_picks, value), None, value, "audition", why
        )
        return {models[place]: choice for place, choice in zip(tasks, made, strict=True)}

    @property
    def _allowance(self) -> float:
        return math.inf if self.options.budget is None else trials.SHARE_OF_BUDGET * self.options.budget

    def _survey(
        self, demands: Sequence[Demand], results: Results, grading: float | None = None
    ) -> tuple[list[int], Outlook, trials.Survey] | None:
        free = [place for place, demand in enumerate(demands) if demand.pinned is None]
        waiting = [place for place in free if place not in results]
        sample = Random(self.options.seed).sample(waiting, min(len(waiting), _SURVEYED))
        tasks = self._screen([replace(demands[place], escalations=0) for place in sample])
        if not tasks:
            return None
        outlook = Outlook(list(tasks.values()), line_up(self.cards), self.belief, self.embed)
        value = dial.asked_value(outlook, self.options)
        if (budget := self.options.budget) is not None:
            dial.bar_unaffordable(outlook, budget)
            value, _ = dial.fit_budget(outlook, value, budget, len(sample) / len(free))
        survey = trials.survey(outlook, len(free), value)
        if grading is None:
            unchecked = sum(not demands[place].escalations for place in sample) / len(sample)
            grading = unchecked * _cost_to_judge(outlook, survey, self.options.judge)
        survey = replace(survey, grading=grading)
        return [sample[place] for place in tasks], outlook, _without_silent(survey, outlook, results)

    def _screen(self, demands: Sequence[Demand]) -> dict[int, Task]:
        screened = screen(demands, line_up(self.cards), self.options, self.kinds, self.records, None)
        return {place: each for place, each in enumerate(screened) if isinstance(each, Task)}


def _cost_to_judge(outlook: Outlook, survey: trials.Survey, judge: str | None) -> float:
    """For one answer. Short ones are graded by their agreement, for nothing."""
    if judge not in outlook.lineup.columns:
        return 0.0
    leader = (survey.chances - survey.costs / survey.answer_value).argmax()
    written = float(outlook.output_tokens[:, leader].mean())
    if written * CHARACTERS_PER_TOKEN <= SHORT_ANSWER:
        return 0.0
    read = fmean(task.demand.input_tokens for task in outlook.tasks)
    return cost_to_judge(outlook.lineup.by_name[judge], read + written)


def _without_silent(survey: trials.Survey, outlook: Outlook, results: Results) -> trials.Survey:
    """A model that is never graded stays unknown, and would be called back for ever."""
    silent = []
    for name in outlook.lineup.names:
        graded = [outcomes[name] for outcomes in results.values() if name in outcomes]
        silent.append(len(graded) >= trials.FIRST_ROUND and 4 * sum(graded) < len(graded))
    return replace(survey, costs=np.where(silent, np.inf, survey.costs))
