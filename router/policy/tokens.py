"""Token counts without a tokenizer, for quotes and for fitting a prompt to a window."""

CHARACTERS_PER_TOKEN = 4


def estimate_tokens(text: str) -> int:
    """Four ASCII characters to a token; about one token per Chinese character, and half per Cyrillic."""
    if text.isascii():
        return -(-len(text) // CHARACTERS_PER_TOKEN)
    plain = len(text.encode("ascii", "ignore"))
    continuation_bytes = len(text.encode("utf-8", "replace")) - len(text)
    return -(-plain // CHARACTERS_PER_TOKEN) + -(-continuation_bytes // 2)
