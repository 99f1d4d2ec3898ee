"""What the policy answers."""

from dataclasses import dataclass
from typing import Literal

from router.policy.cards import Tier

TaskType = Literal[
    "code", "maths", "writing", "translation", "summary", "research", "agentic", "question", "other"
]
Chooser = Literal["rules", "learner", "forced", "pinned", "audition", "escalation", "fallback"]


@dataclass(frozen=True, slots=True)
class Reading:
    """The classifier's view of a prompt."""

    type: TaskType
    complexity: float
    kind: str  # the kind that this reading implies
    signals: tuple[str, ...]  # what matched; empty when nothing did


@dataclass(frozen=True, slots=True)
class Candidate:
    model: str
    score: float
    terms: tuple[tuple[str, float], ...]  # named parts that sum to the score


@dataclass(frozen=True, slots=True)
class Advice:
    """What the flywheel would do, whether or not it was followed."""

    recommendations: dict[str, str]  # expert → model
    probabilities: dict[str, float]  # expert in the pool → EXP3's probability
    expert: str  # the one that EXP3 drew
    model: str
    answer_value: float
    # Against the rules' choice, as believed when deciding; None without evidence.
    quality_gain: float | None = None
    quality_gain_sd: float | None = None
    extra_cost: float = 0.0
    # What following each expert was believed to lose against the best model, ordered like `recommendations`.
    regrets: tuple[float, ...] = ()


@dataclass(frozen=True, slots=True)
class Context:
    """All that the learner needs of a decision to learn from it later. It holds no prompt text."""

    type: TaskType
    complexity: float
    input_tokens: int
    features: bytes  # the policy's own packing of the text's features; empty when learning is off
    tier: Tier  # of the model that ran
    input_price: float
    output_price: float
    advice: Advice | None
    standing: float = 0.0  # of the model that ran: what its rank or price says of its quality
    guessed_output: int = 300  # tokens, as guessed without any evidence
    chance: float = 0.5  # of a good answer, as believed when deciding
    propensity: float = 1.0  # the probability with which this model was chosen


@dataclass(frozen=True, slots=True, kw_only=True)
class Choice:
    model: str | None  # None when no model can serve; the rationale says why
    kind: str
    chooser: Chooser
    rationale: str
    candidates: tuple[Candidate, ...]  # the rules' top five
    rules_model: str | None
    context: Context | None  # None only where model is
    expected_cost: float  # USD, with the escalations that are expected
    expected_output_tokens: int
    quality: float | None = None  # chance of a good answer; None with too little evidence
    doubt: float = 0.0  # how much a rating of this answer would teach


@dataclass(frozen=True, slots=True)
class Estimate:
    """One way to run a batch. Costs are USD; intervals are 90%."""

    cost: float
    cost_low: float
    cost_high: float
    quality: float | None  # share of good answers; None with too little evidence
    quality_low: float | None
    quality_high: float | None
    shares: dict[str, int]  # model → tasks
    answer_value: float | None = None


@dataclass(frozen=True, slots=True)
class AuditionQuote:
    tasks: int  # that are expected to run on several models
    cost: float  # USD, on top of the choices' own


@dataclass(frozen=True, slots=True, kw_only=True)
class Plan:
    choices: list[Choice]
    learned: bool  # whether the flywheel picked, or the rules
    estimate: Estimate | None = None  # this plan; it and the three below are given with `frontier`
    frontier: tuple[Estimate, ...] = ()
    rules: Estimate | None = None
    strongest: Estimate | None = None
    presets: tuple[tuple[str, float], ...] = ()  # preset → its answer_value for this batch
    audition: AuditionQuote | None = None  # given with `audition`; `estimate` includes its cost
    learner_error: str = ""  # set when the learner raised and the rules routed instead
