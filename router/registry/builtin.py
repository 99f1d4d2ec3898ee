"""The small models that run on this machine, described like any provider's."""

import os

from router.pricing.price import FREE
from router.registry.document import ModelSpec, ProviderSpec
from router.registry.validation import parse_as

DEFAULT_MODELS = "HuggingFaceTB/SmolLM2-135M-Instruct,HuggingFaceTB/SmolLM2-360M-Instruct"
_SMALL = {"fast": True, "strength": 1, "speed": 6, "tier": "fast"}
_LARGE = {"reasoning": True, "coding": True, "strength": 2, "speed": 3, "tier": "mid"}
_COMMON = {"cost": 10, "tools": False, "images": False, "structuredOutput": False, "price": FREE}


def builtin_provider() -> ProviderSpec:
    """SWARM_BUILTIN_MODELS lists Hub ids or folders, smallest first; "none" turns them off."""
    listed = os.environ.get("SWARM_BUILTIN_MODELS") or DEFAULT_MODELS
    ids = list(dict.fromkeys(filter(None, map(str.strip, listed.split(",")))))
    return ProviderSpec(
        display_name="Built-in",
        default_context_window=8_192,
        default_max_tokens=256,
        max_concurrency=2,
        models=() if ids == ["none"] else tuple(_describe(each, ids) for each in ids),
    )


def _describe(model_id: str, ids: list[str]) -> ModelSpec:
    name = model_id.replace("\\", "/").rstrip("/").rpartition("/")[2] or model_id
    # A single model is both the smallest and the largest.
    traits = (_SMALL if model_id == ids[0] else {}) | (_LARGE if model_id != ids[0] or len(ids) == 1 else {})
    return parse_as(ModelSpec, {"id": model_id, "name": name, **_COMMON, **traits})
