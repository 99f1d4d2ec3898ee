"""Well-known providers: what the connect form offers, and whose keys no other host may ask for."""

from dataclasses import dataclass

from router.registry.document import Dialect, origin_of

# In the gateway's 401s. It tells a provider's URL that leads back here from one that wants a key.
OWN_CHALLENGE = 'Bearer realm="Swarm Router"'


@dataclass(frozen=True, slots=True)
class Preset:
    key: str
    display_name: str
    base_url: str
    api_key_env: str | None = None
    dialect: Dialect = "generic"


PRESETS = (
    Preset("openrouter", "OpenRouter", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "openrouter"),
    Preset("openai", "OpenAI", "https://api.openai.com/v1", "OPENAI_API_KEY", "openai"),
    Preset("deepseek", "DeepSeek", "https://api.deepseek.com", "DEEPSEEK_API_KEY", "deepseek"),
    Preset("cfgpu", "cfgpu", "https://www.cfgpu.com/userapi/v1/model/v1", "CFGPU_API_KEY"),
    Preset("anthropic", "Anthropic", "https://api.anthropic.com/v1", "ANTHROPIC_API_KEY"),
    Preset(
        "gemini",
        "Gemini",
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "GEMINI_API_KEY",
        "gemini",
    ),
    Preset("ollama", "Ollama", "http://localhost:11434/v1"),
    Preset("vllm", "vLLM", "http://localhost:8000/v1"),
    Preset("llamacpp", "llama.cpp", "http://localhost:9931/v1"),
)


def dialect_of(base_url: str) -> Dialect:
    origin = origin_of(base_url)
    return next((each.dialect for each in PRESETS if origin_of(each.base_url) == origin), "generic")
