"""What a column's name or question says of its text."""

import logging
import re
from collections.abc import Mapping, Sequence

from mcx._types import Heading

log = logging.getLogger(__name__)

_KIND_WORDS = {"complaint": "complaints", "request": "requests", "praise": "praise"}
# A short name is one of these, perhaps with words that any column of text may have.
_NAMES = {
    "complaint": "cons?|contras?|neg|negatives?|dislike[sd]?|disadvantages?|drawbacks?|downsides?|weakness(es)?"
    "|complaints?|bad|worst|minus(es)?|problems?|pain|lows|lowlights?|side effects?|frustrations?"
    "|(liked? )?least( liked)?|(did not|didnt|not) liked?|hate|négatifs?|nachteile|inconvénients|desventajas",
    "request": "suggestions?|improve(ments?)?|(feature )?requests?|wish(es| ?list)?|advice( management| mgmt)?|ideas",
    "praise": "pros?|pos|positives?|like[sd]?|loved?|advantages?|upsides?|strengths?|praise|compliments?|good|best"
    "|plus(es)?|highs|highlights?|(liked? )?most( liked)?|positifs?|vorteile|avantages|ventajas",
}
_FILLER = set(
    "reviews review text texts comments comment feedback points things the to for what i we areas".split()
)
_FILLER |= set(
    "aspects part parts notes guest customer user employee about bewertung commentaire avis".split()
)
# A question may hold these anywhere. What an earlier pattern has matched is hidden from the later ones.
_QUESTIONS = {
    "complaint": r"(not|\w+nt) (you )?(like|enjoy|go well|work( well)?)"
    r"|(like|enjoy)\w*.* least|least (like|enjoy|fav)\w*"
    r"|dislike\w*|hate|frustrat\w+|annoy\w+|disappoint\w+|worst|went wrong|complaints|cons|drawbacks?|downsides?"
    r"|negatives?|weakness\w*|(what|any|biggest|main|describe( the| your)?) problems?(?!.* (solv|resolv))",
    "request": r"improve(ments?)?|(be|see) improved|(do|done|be|been) (better|differently)|suggest\w*|wish"
    r"|like (us to \w+|to (see|change|have))|(you|we) change|we add|missing",
    "praise": r"(?<!would )you (most |really |particularly )?(liked?|enjoy(ed)?|loved?|appreciated?)(?! to\b| us)"
    r"|(do|did|doing|went|works?|worked) well|what worked|(the|was|is) best|best (things?|parts?)|favou?rite|pros"
    r"|positives?|strengths?",
}
# Such a question may be answered either way, whatever words it holds.
_TWO_SIDED = re.compile(
    r"(did|do|was|were|has|have|are|is|would|will|how (well|much|\w+ed|likely))\b(?!.* any)"
)
_TITLE = re.compile(r"\b(title|headline|summary|subject|heading|caption)\b")
_BY_OTHERS = re.compile(
    r"\b(repl(y|ies)|translat\w+|clean\w*|\w*processed|lemma\w*|tokens?|snippet|excerpt)\b"
    r"|\b(owner|developer|dev|management|manager|business|company|seller|host|hotel|brand|agent|vendor|merchant|our"
    r"|property|restaurant|store|shop|supplier|provider|airline|employer|staff|team|support|official|admin)s?"
    r" (response|answer|comment|note)"
    r"|\b(responses? (from|by|of)|antwort de[rs]|réponse d[eu]|respuesta del?|risposta del\w*)\b"
)
_FACT = re.compile(
    r"(\w+ )*(id|name|username|author|user|reviewer|url|link|email|phone|address|location|city|country|date|time"
    r"|timestamp|product|item|category|categories|tags|variation|brand|model|version)|customer|guest|client|order"
    r"|(product|item|app|hotel|listing|book|job|company|business|place|course) (title|desc\w*|details|info\w*|specs)"
    r"|about (product|item)"
)
_PERSONAL = re.compile(r"\byour (\w+ )?(name|address|title|role|email|number|company|department)$")


def words_of(name: str) -> str:
    """``guestReview_text`` gives "guest review text"."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", re.sub("['’]", "", name[:500]))
    return " ".join(re.findall(r"[^\W\d_]+", spaced.casefold()))


def is_question(name: str) -> bool:
    return "?" in name or len(words_of(name).split()) > 4


def kind_held(name: str) -> str | None:
    """The kind of statement that a column asks for, unless it asks for none or for several."""
    words = words_of(name)
    field = name if " " in name else name.rpartition(".")[2]  # of a nested record
    core = " ".join(word for word in words_of(field).split() if word not in _FILLER)
    kinds = [kind for kind, pattern in _NAMES.items() if re.fullmatch(pattern, core)]
    if (
        not kinds
        and (is_question(name) or words.startswith(("what ", "how ")))
        and not _TWO_SIDED.match(words)
    ):
        for kind, pattern in _QUESTIONS.items():
            words, count = re.subn(rf"\b({pattern})\b", "", words)
            kinds += [kind] * bool(count)
    return kinds[0] if len(kinds) == 1 or kinds == ["complaint", "request"] else None


def is_title(name: str) -> bool:
    return bool(_TITLE.search(words_of(name))) and not is_foreign(name)


def is_foreign(name: str) -> bool:
    """Whether a column is not the reviewer's own opinion: a reply, a reworked copy, or a fact such as a name."""
    words = words_of(name)
    if is_question(name):
        return bool(_PERSONAL.search(words))
    return bool(_BY_OTHERS.search(words) or _FACT.fullmatch(words))


def headings_of(
    columns: Sequence[str],
    questions: Mapping[str, str] | None = None,
    declared: Mapping[str, str] | None = None,
    guess: bool = True,
) -> tuple[Heading, ...]:
    """The kinds that columns hold are `declared` by the user, or else with `guess` taken from their wording."""
    headings = []
    for name in dict.fromkeys(columns):
        question, holds = (questions or {}).get(name), (declared or {}).get(name)
        if holds is None and guess and (holds := kind_held(question or name)):
            log.info(f"Taking {name!r} to hold {_KIND_WORDS[holds]}, as a hint; --no-hints turns that off.")
        headings.append(Heading(name, holds, question))
    return tuple(headings)
