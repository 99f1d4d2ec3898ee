"""What the policy knows of a task, and of the batch or key that it came with."""

from dataclasses import dataclass
from typing import Literal

from router.policy.cards import ModelCard

Mode = Literal["shadow", "active", "off"]
Policy = Literal["rules", "learned"]
Preset = Literal["cheapest", "balanced", "best"]

PLAIN_OUTPUT_LIMIT = 4_096
THINKING_OUTPUT_LIMIT = 16_384


@dataclass(frozen=True, slots=True, kw_only=True)
class Demand:
    text: str  # the prompt, or the conversation's text
    input_tokens: int  # estimated for the whole request: system prompt, history and tools too
    template: str | None = None  # where given, the kind is read from this and not from the text
    kind: str | None = None  # asked for by the user, by name or by hint
    max_tokens: int | None = None
    needs_tools: bool = False
    needs_images: bool = False
    least_reasoning: bool = False
    pinned: str | None = None
    excluded: frozenset[str] = frozenset()  # models already tried
    escalations: int = 0  # further models that a failed check may bring in; 0 without a check

    def output_limit(self, card: ModelCard) -> int:
        """The output limit that a call to this model really carries."""
        if self.max_tokens is not None:
            return min(self.max_tokens, card.max_tokens)
        thinks = card.reasoning and not self.least_reasoning
        default = THINKING_OUTPUT_LIMIT if thinks else PLAIN_OUTPUT_LIMIT
        # A small window must keep room for the prompt.
        return min(default, card.max_tokens, card.context_window // 4)


@dataclass(frozen=True, slots=True, kw_only=True)
class RouteOptions:
    policy: Policy | None = None  # None follows the flywheel's mode, unless a dial below is set
    use_rankings: bool = True
    providers: frozenset[str] | None = None
    preset: Preset | None = None
    answer_value: float | None = None  # USD
    budget: float | None = None  # USD
    audition: bool = False
    judge: str | None = None  # the model that would grade an audition's long answers
    seed: int = 0
    frontier: bool = False  # also work out the cost-quality frontier, as a preview does
