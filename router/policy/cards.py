"""What the policy knows of a model."""

from dataclasses import dataclass
from typing import Literal

Tier = Literal["fast", "mid", "strong"]
TIERS: tuple[Tier, ...] = ("fast", "mid", "strong")


@dataclass(frozen=True, slots=True, kw_only=True)
class ModelCard:
    name: str  # provider/id
    provider: str
    tier: Tier = "mid"
    reasoning: bool = False
    coding: bool = False
    long_context: bool = False
    fast: bool = False
    unstable: bool = False
    strength: int = 5
    speed: int = 5
    cost: int = 5  # higher is cheaper
    ranks_guessed: bool = False
    context_window: int = 128_000
    max_tokens: int = 8_192
    tools: bool = True
    images: bool = False
    # USD per token. Floats are for estimates only: the ledger bills from exact prices.
    input_price: float = 0.0
    output_price: float = 0.0
    unavailable: str = ""  # why it cannot be called now; empty when it can
