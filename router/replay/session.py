"""A cold router that is fed recorded outcomes. It sees prompts and prices, and no name, source or key."""

from collections.abc import Sequence
from itertools import count

from router.embedding import embed
from router.policy.audition import Audition
from router.policy.cards import ModelCard
from router.policy.choice import Choice, Plan
from router.policy.demand import Demand, RouteOptions
from router.policy.events import Finished, Rated, Verdict
from router.policy.features import Floats
from router.policy.kinds import BUILTIN_KINDS
from router.policy.learner import Learner
from router.policy.ranks import complete_ranks
from router.policy.reward import RewardWeights, correction, reward
from router.policy.route import reroute, route
from router.policy.rules import Record
from router.policy.tokens import estimate_tokens
from router.replay.recording import RecordedModel, Recording

_CNY_PER_USD = 7
_WEIGHTS = RewardWeights()
_NO_LIMIT = 10**9  # every model did answer every prompt


class Stage:
    """What all the passes over one recording share."""

    def __init__(self, recording: Recording) -> None:
        self.recording = recording
        self.cards = tuple(_card(column, model) for column, model in enumerate(recording.models))
        self.columns = {card.name: column for column, card in enumerate(self.cards)}
        prompts = [task.prompt for task in recording.tasks]
        self.demands = [Demand(text=prompt, input_tokens=estimate_tokens(prompt)) for prompt in prompts]
        self._vectors = embed(prompts)
        self._rows = {prompt: row for row, prompt in enumerate(prompts)}

    def embed(self, texts: Sequence[str]) -> Floats:
        return self._vectors[[self._rows[text] for text in texts]]


class Session:
    def __init__(self, stage: Stage) -> None:
        self.stage = stage
        self.learner = Learner()
        self._ids = count()
        self._tallies: dict[tuple[str, str], Record] = {}
        self._records: dict[tuple[str, str], Record] = {}

    def plan(self, demands: Sequence[Demand], options: RouteOptions) -> Plan:
        plan = route(
            demands,
            self.stage.cards,
            options,
            mode="active",
            force=None,
            kinds=BUILTIN_KINDS,
            records=self._records,
            belief=self.learner.belief(),
            embed=self.stage.embed,
        )
        if plan.learner_error:
            raise RuntimeError(f"The learner failed, and the rules would be measured: {plan.learner_error}")
        return plan

    def escalate(self, demand: Demand, options: RouteOptions) -> Choice:
        return reroute(
            demand,
            self.stage.cards,
            options,
            chooser="escalation",
            mode="active",
            force=None,
            kinds=BUILTIN_KINDS,
            records=self._records,
            belief=self.learner.belief(),
            embed=self.stage.embed,
        )

    def audition(self, options: RouteOptions) -> Audition:
        return Audition(
            cards=self.stage.cards,
            options=options,
            kinds=BUILTIN_KINDS,
            records=self._records,
            belief=self.learner.belief(),
            embed=self.stage.embed,
        )

    def column(self, choice: Choice) -> int:
        assert choice.model is not None
        return self.stage.columns[choice.model]

    def run(self, task: int, choice: Choice, verdict: Verdict | None) -> None:
        """Tells the learner what the chosen model used on the task, and the verdict if there is one."""
        assert choice.model is not None
        assert choice.context is not None
        recording, column, decision = self.stage.recording, self.column(choice), next(self._ids)
        outcome = recording.outcome(task, column)
        earned = reward(True, 0, 0, float(recording.costs[task, column]) * _CNY_PER_USD, 0, _WEIGHTS).value
        tokens = round(outcome.input_tokens), round(outcome.output_tokens)
        self.learner.apply(Finished(decision, choice.model, choice.context, earned, True, *tokens))
        if verdict is None:
            return
        change = correction(None, verdict, _WEIGHTS)
        self.learner.apply(Rated(decision, choice.model, choice.context, None, verdict, change))
        key = choice.model, choice.kind
        before = self._tallies.get(key, Record(0, 0))
        after = self._tallies[key] = Record(before.trials + 1, before.successes + verdict.correct)
        if after.boost != before.boost:  # nothing else of a record moves the rules
            self._records[key] = after


def _card(column: int, model: RecordedModel) -> ModelCard:
    input_price, output_price = model.input_usd_per_mtok / 1e6, model.output_usd_per_mtok / 1e6
    ranks = complete_ranks(input_price, output_price)
    return ModelCard(
        name=f"replay/{column}",
        provider="replay",
        tier=ranks.tier,
        strength=ranks.strength,
        speed=ranks.speed,
        cost=ranks.cost,
        ranks_guessed=True,
        context_window=_NO_LIMIT,
        input_price=input_price,
        output_price=output_price,
    )
