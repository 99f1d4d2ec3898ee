"""The registry file's format. fixtures/registry.schema.json is generated from these classes."""

import ipaddress
import unicodedata
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

from pydantic import (
    AfterValidator,
    AliasChoices,
    BeforeValidator,
    Field,
    StringConstraints,
    model_validator,
)

from router.policy.cards import Tier
from router.pricing.price import Price, Written

Dialect = Literal["openai", "openrouter", "deepseek", "gemini", "generic"]
Effort = Literal["none", "minimal", "low", "medium", "high"]

BUILTIN = "builtin"
_DEFAULT_PORTS = {"http": 80, "https": 443}


def origin_of(url: str) -> str:
    """Scheme, host and port: what a key is approved for."""
    parts = urlsplit(url)
    host = parts.hostname or ""
    port = "" if parts.port in (None, _DEFAULT_PORTS.get(parts.scheme)) else f":{parts.port}"
    return f"{parts.scheme}://{f'[{host}]' if ':' in host else host}{port}"


def is_on_this_machine(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


def _check_url(url: str) -> str:
    # The messages never repeat the URL: people paste ones that hold a key.
    if not url.isascii() or not url.isprintable() or " " in url or "\\" in url:
        raise ValueError("must be ASCII, without spaces or backslashes")
    try:
        parts = urlsplit(url)
        origin_of(url)
    except ValueError:
        raise ValueError("has a bad host or port") from None
    if parts.scheme not in _DEFAULT_PORTS or not parts.hostname:
        raise ValueError("must start with http:// or https:// and name a host")
    if "@" in parts.netloc or "?" in url or "#" in url:
        raise ValueError("must not hold a user name, password, query or fragment; give a key separately")
    return url.rstrip("/").removesuffix("/chat/completions")


def _check_printable(text: str) -> str:
    # The two joiners are part of emoji, and of Persian and Indic words.
    kinds = {unicodedata.category(character) for character in text if character not in "\u200c\u200d"}
    if kinds & {"Cc", "Cf", "Cs", "Zl", "Zp"}:
        raise ValueError("must not hold control characters")
    return text


def _not_boolean(value: object) -> object:
    if isinstance(value, bool):
        raise ValueError("must be a whole number, not true or false")
    return value


def _line(longest: int) -> StringConstraints:
    return StringConstraints(strip_whitespace=True, min_length=1, max_length=longest)


ProviderKey = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9][A-Za-z0-9._-]{0,59}$")]
Variable = Annotated[str, StringConstraints(pattern=r"^[A-Za-z_][A-Za-z0-9_]{0,99}$")]
BaseUrl = Annotated[str, _line(250), AfterValidator(_check_url)]
Label = Annotated[str, _line(200), AfterValidator(_check_printable)]
Rank = Annotated[int, Field(ge=1, le=10), BeforeValidator(_not_boolean)]
Count = Annotated[int, Field(ge=1, le=10**9), BeforeValidator(_not_boolean)]
# One price is read as a list of one.
Timeline = Annotated[
    tuple[Price, ...],
    Field(max_length=200),
    BeforeValidator(
        lambda given: [given] if isinstance(given, dict | Price) else given,
        json_schema_input_type=Price | list[Price],
    ),
]


class ModelFields(Written):
    name: Label | None = None
    enabled: bool = True
    reasoning: bool = False
    coding: bool = False
    long_context: bool = False
    fast: bool = False
    unstable: bool = False
    strength: Rank | None = None
    speed: Rank | None = None
    cost: Rank | None = Field(default=None, description="Higher is cheaper.")
    tier: Tier | None = None
    context_window: Count | None = None
    max_tokens: Count | None = Field(default=None, description="The longest output that it can give.")
    tools: bool = True
    images: bool = True
    structured_output: bool = Field(default=True, description="It takes a JSON Schema as response_format.")
    least_effort: Effort | None = Field(default=None, description="The lowest reasoning_effort it takes.")
    tools_need_no_reasoning: bool = False


class ModelSpec(ModelFields):
    id: Label = Field(description="What the provider calls it in requests.")
    name: Label
    price: Timeline | None = Field(default=None, description="One price, or several with start dates.")


class ProviderFields(Written):
    display_name: Label | None = None
    base_url: BaseUrl | None = Field(
        default=None,
        validation_alias=AliasChoices("baseURL", "baseUrl"),
        serialization_alias="baseURL",
        description="The part before /chat/completions. A new provider needs it.",
    )
    api_key_env: Variable | None = Field(default=None, description="The variable that holds its key.")
    enabled: bool = True
    dialect: Dialect | None = Field(default=None, description="Read from the host when left out.")
    default_context_window: Count = 128_000
    default_max_tokens: Count = 8_192
    max_concurrency: Count | None = None
    requests_per_minute: Count | None = None
    tokens_per_minute: Count | None = None

    @model_validator(mode="after")
    def _holds_no_key(self) -> Self:
        # A key such as gsk_4fA9… is a valid variable name, and would then be shown and exported.
        name = self.api_key_env or ""
        if name != name.upper() and any(len(word) >= 24 for word in name.split("_")):
            raise ValueError("apiKeyEnv must name an environment variable, not hold the key itself")
        return self


class ProviderSpec(ProviderFields):
    tier_prices: dict[Tier, Timeline] = Field(default={}, description="For its models without a price.")
    models: tuple[ModelSpec, ...] = Field(default=(), max_length=10_000)


class Document(Written):
    """Providers, their models and their prices."""

    schema_url: str | None = Field(default=None, alias="$schema")
    about: str | None = None
    providers: dict[ProviderKey, ProviderSpec] = Field(max_length=500)
    tier_prices: dict[Tier, Timeline] = Field(default={}, description="Guesses for any provider's models.")


def given_fields(spec: ModelFields | ProviderFields) -> dict[str, Any]:
    """The settings that were really written, as JSON, without ids, prices or models."""
    kind = ModelFields if isinstance(spec, ModelFields) else ProviderFields
    return spec.model_dump(mode="json", include=spec.model_fields_set & set(kind.model_fields))


def json_schema() -> dict[str, Any]:
    return {"$schema": "https://json-schema.org/draft/2020-12/schema", **Document.model_json_schema()}
