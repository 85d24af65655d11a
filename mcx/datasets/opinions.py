"""Read texts with marked opinions, in five formats."""

import ast
import json
import re
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any, NamedTuple

from defusedxml import DefusedXmlException, ElementTree

from mcx._errors import Problems
from mcx._files import filled_lines, read_lines, read_text
from mcx._types import Opinion, Span, StrPath

_POLARITY_NAMES = {
    **dict.fromkeys(["pos", "positive"], "positive"),
    **dict.fromkeys(["neg", "negative"], "negative"),
    **dict.fromkeys(["neu", "neutral"], "neutral"),
    **dict.fromkeys(["", "none", "con", "conflict"]),
}
_EXPRESSION_NAMES = {"e", "exp", "expr", "expression", "op", "opinion"}
_MALFORMED = (ValueError, TypeError, LookupError, AttributeError, SyntaxError, RecursionError, MemoryError)


class MarkedTexts(NamedTuple):
    """Texts, and one list of `Opinion` for each: the two arguments of `TargetExtractor.fit`."""

    texts: list[str]
    opinions: list[list[Opinion]]


def pooled(corpora: Iterable[MarkedTexts]) -> MarkedTexts:
    listed = list(corpora)
    return MarkedTexts([t for c in listed for t in c.texts], [o for c in listed for o in c.opinions])


class _Mark(NamedTuple):
    """A span as a file states it, not yet checked against the text."""

    start: int
    end: int
    quote: str | None = None


class _Record(NamedTuple):
    text: str
    opinions: list[tuple[_Mark | None, _Mark | None, str | None]]


_Source = Iterator[tuple[str, Any]]  # each record's place in the file, and its raw form
_Parse = Callable[[Any, Callable[[str], None]], _Record]  # also gets a function that notes a problem


def read_opinions(path: StrPath, format: str | None = None) -> MarkedTexts:
    """Read a file of texts with marked opinions.

    Parameters
    ----------
    path : path
    format : {"jsonl", "semeval2014", "semeval2022", "triplets", "bio"}, optional
        By default ``.jsonl``, ``.xml`` and ``.json`` files are the first three; another file holds
        triplets if it has ``####`` on its first line, and BIO columns if not.

    Returns
    -------
    MarkedTexts
        A named tuple of ``texts`` and ``opinions``, which holds a list of `Opinion` for each text.

    Warns
    -----
    DataWarning
        With the count and places of spans that do not fit their text. Their opinions are left out.

    Examples
    --------
    >>> from pathlib import Path
    >>> _ = Path("train.txt").write_text("The fan is quiet####[([1], [3], 'POS')]")
    >>> texts, opinions = read_opinions("train.txt")
    >>> texts
    ['The fan is quiet']
    >>> opinions[0][0].target, opinions[0][0].polarity
    (Span(start=4, end=7), 'positive')
    """
    format = format or _format_of(path)
    if format not in _FORMATS:
        raise ValueError(f"format must be one of {', '.join(_FORMATS)}; got {format!r}")
    source, parse = _FORMATS[format]
    result, problems = MarkedTexts([], []), Problems()
    for place, raw in source(path):

        def note(problem: str, place: str = place) -> None:
            problems.add(problem, place)

        try:
            record = parse(raw, note)
            opinions = _checked(record, note)
        except _MALFORMED as error:
            cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error) or "it is too deep"
            raise ValueError(f"{path}, {place}: cannot read this as {format}: {cause}") from None
        result.texts.append(record.text)
        result.opinions.append(opinions)
    if not result.texts:
        raise ValueError(f"{path} holds no text in the format {format}")
    problems.warn(str(path))
    return result


def _format_of(path: StrPath) -> str:
    by_suffix = {".jsonl": "jsonl", ".ndjson": "jsonl", ".xml": "semeval2014", ".json": "semeval2022"}
    if format := by_suffix.get(Path(path).suffix.lower()):
        return format
    return "triplets" if "####" in read_text(path).lstrip().partition("\n")[0] else "bio"


def _checked(record: _Record, note: Callable[[str], None]) -> list[Opinion]:
    if not isinstance(record.text, str):
        raise TypeError("the text is not a string")
    opinions = []
    for *marks, polarity in record.opinions:
        name = (polarity or "").strip().lower()
        if name not in _POLARITY_NAMES:
            raise ValueError(f"the polarity {polarity!r} is not positive, negative or neutral")
        if all(mark is None or _fits(mark, record.text) for mark in marks):
            target, expression = (mark and Span(mark.start, mark.end) for mark in marks)
            opinions.append(Opinion(target, expression, _POLARITY_NAMES[name]))
        else:
            note("opinions left out, since a span does not match the text")
    return opinions


def _fits(mark: _Mark, text: str) -> bool:
    found = text[mark.start : mark.end].split()  # corpora disagree with themselves about kinds of space
    return 0 <= mark.start < mark.end <= len(text) and (mark.quote is None or mark.quote.split() == found)


def _lines(path: StrPath) -> _Source:
    return ((f"line {number}", line) for number, line in filled_lines(path))


def _from_jsonl(line: str, note: Callable[[str], None]) -> _Record:
    record = json.loads(line)
    text = "" if record["text"] is None else record["text"]

    def mark(span: Any) -> _Mark | None:
        if span is None:
            return None
        if isinstance(span, str) or "start" not in span:  # typed by hand: the words alone, if they occur once
            quote = span if isinstance(span, str) else span["text"]
            found = [match.span() for match in re.finditer(rf"(?<!\w){re.escape(quote)}(?!\w)", text)]
            if len(found) > 1:
                note("spans whose words occur more than once, so that they need start and end")
            return _Mark(*found[0]) if len(found) == 1 else _Mark(0, 0)
        return _Mark(int(span["start"]), int(span["end"]), span.get("text"))

    opinions = record["opinions"]
    return _Record(
        text, [(mark(o.get("target")), mark(o.get("expression")), o.get("polarity")) for o in opinions]
    )


def _xml_sentences(path: StrPath) -> _Source:
    try:
        root = ElementTree.parse(path).getroot()
    except DefusedXmlException:
        raise ValueError(
            f"{path} declares XML entities, which are refused; write the text out in full"
        ) from None
    except (ElementTree.ParseError, LookupError, ValueError) as error:
        raise ValueError(f"{path} is not well-formed XML: {error}") from None
    return ((f"sentence {number}", sentence) for number, sentence in enumerate(root.iter("sentence"), 1))


def _from_semeval2014(sentence: Any, note: Callable[[str], None]) -> _Record:
    text = sentence.findtext("text")
    if text is None:
        raise KeyError("<text>")
    opinions: list[tuple[_Mark | None, _Mark | None, str | None]] = []
    for term in [*sentence.iter("aspectTerm"), *sentence.iter("Opinion")]:  # the latter from 2015 on
        quote = term.get("term", term.get("target", "NULL"))
        target = None if quote == "NULL" else _Mark(int(term.attrib["from"]), int(term.attrib["to"]), quote)
        opinions.append((target, None, term.get("polarity")))
    return _Record(text, opinions)


def _json_records(path: StrPath) -> _Source:
    try:
        records = json.loads(read_text(path))
    except (json.JSONDecodeError, RecursionError) as error:
        raise ValueError(f"{path} is not JSON ({error}); JSON Lines needs the format jsonl") from None
    if not isinstance(records, list):
        raise ValueError(f"{path} must hold a JSON list of sentences, as SemEval-2022 has")
    return ((f"record {number}", record) for number, record in enumerate(records, 1))


def _from_semeval2022(record: Any, note: Callable[[str], None]) -> _Record:
    def mark(span: Any) -> _Mark | None:
        quotes, places = span
        pieces = [
            _Mark(int(start), int(end), quote)
            for quote, (start, end) in zip(quotes, (place.split(":") for place in places), strict=True)
        ]
        if len(pieces) > 1:
            note("discontinuous spans cut to their longest piece")
        return max(pieces, key=lambda piece: piece.end - piece.start, default=None)

    opinions = [(mark(o["Target"]), mark(o["Polar_expression"]), o["Polarity"]) for o in record["opinions"]]
    return _Record(record["text"], opinions)


def _from_triplets(line: str, note: Callable[[str], None]) -> _Record:
    text, separator, rest = line.rpartition("####[")
    if not separator:
        raise KeyError("'####' and a list of triplets")
    words = [match.span() for match in re.finditer(r"\S+", text)]

    def mark(indices: list[int]) -> _Mark | None:
        if not indices or indices[0] == -1:
            return None
        first, last = indices[0], indices[-1]
        return _Mark(words[first][0], words[last][1]) if 0 <= first <= last < len(words) else _Mark(0, 0)

    triplets = ast.literal_eval("[" + rest.partition("####")[0].strip())
    return _Record(text, [(mark(target), mark(expression), sign) for target, expression, sign in triplets])


def _column_blocks(path: StrPath) -> _Source:
    block: list[list[str]] = []
    for number, line in enumerate([*read_lines(path), ""], 1):
        cells = line.split()
        if not cells or cells[0] == "-DOCSTART-":
            if block:
                yield f"line {number - len(block)}", block
            block = []
        elif len(cells) > 1 and re.fullmatch(r"O|[BIES](-\w+)?", cells[-1]):
            block.append(cells)
        elif not line.startswith("#"):
            raise ValueError(f"{path}, line {number}: expected a word and then a label such as B, I or O")


def _from_bio(block: list[list[str]], note: Callable[[str], None]) -> _Record:
    spans: list[tuple[_Mark, str]] = []
    at, open_kind = 0, None
    for word, *_, label in block:
        position, kind = label[0], label[2:].lower()
        if position in "IE" and open_kind is not None and kind in ("", open_kind):
            spans[-1] = _Mark(spans[-1][0].start, at + len(word)), open_kind
        elif position != "O":
            spans.append((_Mark(at, at + len(word)), kind))
        open_kind = spans[-1][1] if position in "BI" else None
        at += len(word) + 1

    # Columns do not say what goes with what, so each target takes the expression nearest to it.
    expressions = [mark for mark, kind in spans if kind in _EXPRESSION_NAMES]
    opinions: list[tuple[_Mark | None, _Mark | None, str | None]] = []
    for target, kind in spans:
        if kind not in _EXPRESSION_NAMES:
            gaps = {mark: max(mark.start - target.end, target.start - mark.end) for mark in expressions}
            opinions.append(
                (target, min(gaps, key=gaps.__getitem__, default=None), _POLARITY_NAMES.get(kind))
            )
    taken = {expression for _, expression, _ in opinions}
    opinions += [(None, expression, None) for expression in expressions if expression not in taken]
    return _Record(" ".join(cells[0] for cells in block), opinions)


_FORMATS: dict[str, tuple[Callable[[StrPath], _Source], _Parse]] = {
    "jsonl": (_lines, _from_jsonl),
    "semeval2014": (_xml_sentences, _from_semeval2014),
    "semeval2022": (_json_records, _from_semeval2022),
    "triplets": (_lines, _from_triplets),
    "bio": (_column_blocks, _from_bio),
}
