"""Which environment variable may be sent to which host.

A registry file names both, so left unchecked it could send any secret anywhere. A variable is read only
for an origin that it was granted to, and only the plainly harmless grants are made without asking.
"""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import accumulate

from router.errors import Conflict
from router.registry.document import is_on_this_machine, origin_of
from router.registry.presets import PRESETS

# Other services' keys that are often in a developer's environment, under a name that a file could claim.
_OTHER_SERVICES = frozenset(
    """ANTHROPIC ARK AWS AZURE BRAVE CEREBRAS CLAUDE CLOUDFLARE COHERE DASHSCOPE DATADOG DD DEEPINFRA DEEPSEEK
    ELEVENLABS FIREWORKS GEMINI GITHUB GITLAB GOOGLE GROQ HEROKU HF HUGGINGFACE LANGCHAIN LANGSMITH MAILGUN
    MINIMAX MISTRAL MOONSHOT NVIDIA OPENAI OPENROUTER PERPLEXITY PINECONE REPLICATE RESEND SENDGRID
    SILICONFLOW SLACK STRIPE SWARM TAVILY TOGETHER TWILIO VOYAGE WANDB XAI ZAI ZHIPUAI""".split()  # noqa: SIM905
)
_SECRET_WORDS = frozenset({"ACCESS", "ADMIN", "ENCRYPTION", "MASTER", "PRIVATE", "SECRET", "SIGNING", "SSH"})
# A file that names its providers after many likely variables would find one that is set.
_MOST_UNASKED = 3


@dataclass(frozen=True, slots=True)
class Grant:
    variable: str
    origin: str


class NeedsConfirmation(Conflict):
    def __init__(self, concerns: Sequence[str]) -> None:
        super().__init__(f"{' '.join(concerns)} Nothing was changed. Confirm it only if you trust that host.")
        self.concerns = concerns

    def details(self) -> dict[str, object]:
        return {"confirm": list(self.concerns)}


PRESET_GRANTS = frozenset(
    Grant(each.api_key_env, origin_of(each.base_url)) for each in PRESETS if each.api_key_env
)


def concern_about(provider: str, wanted: Grant, granted: Collection[Grant]) -> str:
    """Why a person must confirm this grant; empty when nobody need."""
    if wanted in granted:
        return ""
    sending = f"This would send ${wanted.variable} to {wanted.origin}"
    # Windows reads variable names without regard to case.
    if elsewhere := sorted(g.origin for g in granted if g.variable.upper() == wanted.variable.upper()):
        return f"{sending}, but that key is for {', '.join(elsewhere)}."
    words = wanted.variable.upper().split("_")
    if (_OTHER_SERVICES | _SECRET_WORDS).intersection(words):
        return f"{sending}, but that variable commonly holds another service's secret."
    if not _is_named_for(provider, wanted.variable):
        return f"{sending}, but that variable is not named for this provider, as {own_variable(provider)} is."
    return ""


def concern_about_many(new: Collection[Grant]) -> str:
    """The same for all the grants that one change would make."""
    leaving = sorted(f"${g.variable} to {g.origin}" for g in new if not is_on_this_machine(g.origin))
    if len(leaving) <= _MOST_UNASKED:
        return ""
    more = f", and {len(leaving) - 20:,} more" if len(leaving) > 20 else ""
    return f"This would send {len(leaving):,} variables to other machines: {', '.join(leaving[:20])}{more}."


def own_variable(provider: str) -> str:
    return f"{re.sub(r'[^A-Z0-9]+', '_', provider.upper())}_API_KEY"


def _is_named_for(provider: str, variable: str) -> bool:
    """ACME_API_KEY and ACME_KEY are named for acme, acme-eu and acme2."""
    stem = re.fullmatch(r"([A-Z0-9_]+?)(_API)?_KEY", variable)
    if stem is None or stem[1] == "API":
        return False
    parts = re.findall(r"[A-Z]+|[0-9]+", provider.upper())
    return stem[1].replace("_", "") in accumulate(parts)
