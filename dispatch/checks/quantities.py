"""Reading the numbers in an answer, and telling its conclusion from its working."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from dispatch.checks.answers import marked_answer

# Not NFKC, which reads 2² as 22. The full-width comma stays as it is: it separates clauses, not thousands.
_NARROW = str.maketrans("０１２３４５６７８９．－−＋％＄／＝（）\u00a0", "0123456789.--+%$/=() ")
_LATEX_FRACTION = re.compile(r"\\[dt]?frac\{(\d+)\}\{(\d+)\}")
_LATEX_COMMA = re.compile(r"(?<=\d)(?:\{,\}|\\,|,\\!|[\u2009\u202f])(?=\d{3})")
_LATEX_NOISE = re.compile(r"\\(?:text|mathrm|mathbf)\{|\\[()\[\]]|\\(?=[$%])")
_LIST_NUMBER = re.compile(r"^[ #*]{0,8}(?:step \d+|\d{1,2}[.)](?= \S))", re.IGNORECASE | re.MULTILINE)

_HUNDREDTHS = ("%", "percent", "per cent", "cents", "cent", "¢", "pence", "美分")
_MULTIPLES = {"thousand": 3, "million": 6, "billion": 9, "trillion": 12, "万亿": 12, "万": 4, "亿": 8}
_UNITS = "|".join(map(re.escape, (*_HUNDREDTHS, *_MULTIPLES)))
_QUANTITY = re.compile(
    rf"""(?<![a-z0-9^])(?<![0-9]\.)
    (?P<minus>(?<![)%-])-|negative[ ]|minus[ ](?<![0-9][ ]minus[ ]))?(?P<currency>[$€£¥￥])?
    (?P<digits>(?:[0-9]{{1,3}}(?:,[0-9]{{3}}(?![0-9])){{1,30}}|[0-9]{{1,200}}+)(?:\.[0-9]{{1,200}}+)?+
      |(?<![.\w])\.[0-9]{{1,200}}+)(?![0-9])
    (?:(?:e|[ ]?(?:[x×*]|\\times)[ ]?10\^\{{?)(?P<exponent>[-+]?[0-9]{{1,3}})(?![0-9])
      |/(?P<divisor>[1-9][0-9]{{0,30}})(?![0-9/]))?
    (?:[ ]?(?P<unit>{_UNITS})(?![a-z]))?""",
    re.IGNORECASE | re.VERBOSE,
)

_SMALL_WORDS = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen "
    "seventeen eighteen nineteen"
)
_TENS_WORDS = "twenty thirty forty fifty sixty seventy eighty ninety"
_WORDS = {word: n for n, word in enumerate(_SMALL_WORDS.split())} | {
    word: 20 + 10 * n for n, word in enumerate(_TENS_WORDS.split())
}
_NOT_A_NUMBER = re.compile(
    r"\b(?:which|no|this|that|the|any|each) one\b|\bone (?:of|can|cannot|could|might|must|moment)\b",
    re.IGNORECASE,
)
_SPELLED = re.compile(
    rf"\b(?:({'|'.join(_TENS_WORDS.split())})[- ])?({'|'.join(_WORDS)})\b", re.IGNORECASE | re.ASCII
)

_DIGIT = re.compile(r"[0-9]")
_SENTENCE_END = re.compile(r"[.!?]\s|[\n。！？]")
_BOLD = re.compile(r"\*\*([^*\n]{1,200})\*\*")
_ASIDE = re.compile(r"(?<=[\w%*.]) ?\([^()]{0,200}\)")
_DENIED = re.compile(r"(?:\bnot|n't|\bthan|\binstead of|不是)[ *$]{0,4}$", re.IGNORECASE)
_CLAUSE_END = re.compile(r"[,;] |[，；]| (?:and|so|but|because|since) ")
_EQUALS = re.compile(r"[=≈]|\\approx|\bequals\b|等于")
_HEDGE = re.compile(r"\bor\b|\bbetween\b|或", re.IGNORECASE)
_SECOND_THOUGHTS = re.compile(r"\b(?:wait|actually|sorry|correction|however|but)\b|不对|更正", re.IGNORECASE)
_SUMS_UP = re.compile(r"[\s*]*+(?:(?:so|therefore|thus|hence|in total|finally)\b|所以|因此)", re.IGNORECASE)
_MOST_IN_A_CONCLUSION = 3


class Quantity(NamedTuple):
    value: Decimal  # 0.05 for "5 cents"
    face: Decimal  # 5 for "5 cents"
    has_unit: bool
    text: str


class Conclusion(NamedTuple):
    quantities: list[Quantity]
    hedged: bool = False  # it offers them as alternatives, so one being right is not enough


def lone_quantity(text: str) -> Quantity | None:
    """The quantity, where the text is nothing else."""
    match = _QUANTITY.fullmatch(_plain(text).strip(" *`").rstrip(".。"))
    return _read(match) if match else None


def quantities(text: str) -> list[Quantity]:
    return [_read(match) for match in _QUANTITY.finditer(_with_digits(_plain(text)))]


def conclusions(answer: str) -> Iterator[Conclusion]:
    """The places where an answer states its result, as against its working."""
    text = _with_digits(_plain(answer))
    marked = marked_answer(text)
    if marked and (stated := _conclude(_SENTENCE_END.split(marked)[0])).quantities:
        yield stated
        return
    if len(_LIST_NUMBER.findall(text)) > 1:
        text = _LIST_NUMBER.sub("", text)
    sentences = [sentence for sentence in _SENTENCE_END.split(text) if _DIGIT.search(sentence)]
    if not sentences:
        return
    yield _conclude(sentences[-1])
    if len(sentences) == 1 or _SECOND_THOUGHTS.search(text):
        return
    # Models also give the result in bold or in the first sentence, and go on to explain it.
    bold = [span for span in _BOLD.findall(text) if _DIGIT.search(span)]
    if not bold and _SUMS_UP.match(sentences[-1]):
        return
    earlier = _conclude(bold[-1] if bold else sentences[0])
    if len(earlier.quantities) == 1:
        yield earlier


def _conclude(sentence: str) -> Conclusion:
    hedged = bool(_HEDGE.search(sentence))
    bold = " ; ".join(span for span in _BOLD.findall(sentence) if _DIGIT.search(span))
    found = _results(bold if not hedged else "") or _results(_ASIDE.sub("", sentence)) or _results(sentence)
    return Conclusion(found, hedged or len(found) > _MOST_IN_A_CONCLUSION)


def _results(sentence: str) -> list[Quantity]:
    """Its numbers, but for those left of an equals sign and those that it denies or compares with."""
    sides = (_EQUALS.split(clause)[-1] for clause in _CLAUSE_END.split(sentence))
    return [
        _read(match)
        for side in sides
        for match in _QUANTITY.finditer(side)
        if not _DENIED.search(side, max(0, match.start() - 20), match.start())
    ]


def _plain(text: str) -> str:
    if not text.isascii():
        text = _LATEX_COMMA.sub(",", text.translate(_NARROW))
    if "\\" in text or "{,}" in text:
        text = _LATEX_COMMA.sub(",", _LATEX_FRACTION.sub(r"\1/\2", text)).replace("\\$", "$")
        text = _LATEX_NOISE.sub(lambda match: "{" if match[0].endswith("{") else "", text)
    return text


def _with_digits(text: str) -> str:
    """Words are read as numbers only where there are no digits: "one" is too often not a number."""
    if _DIGIT.search(text):
        return text
    text = _NOT_A_NUMBER.sub("", text)
    return _SPELLED.sub(lambda match: str(sum(_WORDS[word.lower()] for word in match.groups() if word)), text)


def _read(match: re.Match[str]) -> Quantity:
    unit = (match["unit"] or "").lower()
    sign = "-" if match["minus"] else ""
    exponent = int(match["exponent"] or 0) + _MULTIPLES.get(unit, 0)
    face = Decimal(f"{sign}{match['digits'].replace(',', '')}e{exponent}")
    if match["divisor"]:
        face /= int(match["divisor"])
    hundredths = unit in _HUNDREDTHS
    return Quantity(face / 100 if hundredths else face, face, hundredths or bool(match["currency"]), match[0])
