"""Readers of corpora that label whole texts, and of the opinion lexicon."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from mcx._files import filled_lines, read_text
from mcx._types import POLARITIES, StrPath

MIDDLE_RATING = 3


class LabelledTexts(NamedTuple):
    """Texts and their polarities, in the corpus's order."""

    texts: list[str]
    labels: list[str]


def read_blitzer(folder: StrPath, *, titles: bool = True) -> LabelledTexts:
    """Read one domain of the Multi-Domain Sentiment Dataset (Blitzer, Dredze and Pereira 2007).

    Parameters
    ----------
    folder : path
        Holds ``negative.review`` and ``positive.review``.
    titles : bool
        Put each review's title on a line before its text.

    Returns
    -------
    LabelledTexts
        A named tuple of ``texts`` and ``labels``: the "negative" reviews, then the "positive" ones.
    """
    corpus = LabelledTexts([], [])
    for label in ("negative", "positive"):
        path = Path(folder) / f"{label}.review"
        # The files only look like XML: they hold bare ampersands and control characters.
        reviews = read_text(path).split("<review>")[1:]
        if not reviews:
            raise ValueError(f"{path} holds no <review>")
        for number, review in enumerate(reviews, 1):
            text, title = _element(review, "review_text"), _element(review, "title")
            if text is None:
                raise ValueError(f"{path}, review {number}: there is no complete <review_text>")
            corpus.texts.append(_titled(title if titles else None, text))
            corpus.labels.append(label)
    return corpus


def read_amazon_stars(path: StrPath, *, neutral: bool = False) -> LabelledTexts:
    """Read lines of ``stars #### text`` (Xu et al. 2023).

    Parameters
    ----------
    path : path
    neutral : bool
        Keep three-star reviews, as "neutral". Fewer stars are "negative" and more are "positive".

    Returns
    -------
    LabelledTexts
        A named tuple of ``texts`` and ``labels``, in the file's order.
    """

    def parse(line: str) -> tuple[str, str]:
        stars, mark, text = line.partition("####")
        if not mark:
            raise ValueError("expected 'stars #### text'")
        return text.strip(), _polarity(stars)

    return _collect(path, parse, POLARITIES if neutral else ("negative", "positive"))


def read_webis(path: StrPath) -> LabelledTexts:
    """Read Webis-CLS-10 (Prettenhofer and Stein 2010), as JSON Lines of rating, title and text.

    Parameters
    ----------
    path : path

    Returns
    -------
    LabelledTexts
        A named tuple of ``texts`` and ``labels``. A title is on a line before its text. Ratings below 3 are
        "negative", those above are "positive", and three-star reviews are left out.
    """

    def parse(line: str) -> tuple[str, str]:
        record = json.loads(line)
        return _titled(record.get("title"), _string(record, "text")), _polarity(record["rating"])

    return _collect(path, parse, ("negative", "positive"))


def read_dynasent(path: StrPath) -> LabelledTexts:
    """Read the negative, neutral and positive sentences of a DynaSent file (Potts et al. 2021).

    Sentences that are "mixed", or on which the annotators did not agree, are left out.

    Parameters
    ----------
    path : path
        JSON Lines with the fields ``sentence`` and ``gold_label``.

    Returns
    -------
    LabelledTexts
        A named tuple of ``texts`` and ``labels``, in the file's order.
    """

    def parse(line: str) -> tuple[str, str]:
        record = json.loads(line)
        if (label := record["gold_label"]) not in (*POLARITIES, "mixed", None):
            raise ValueError(f"the label {label!r:.40} is not one of DynaSent's")
        return _string(record, "sentence"), label

    return _collect(path, parse, POLARITIES)


def read_lexicon(path: StrPath) -> list[str]:
    """Read a word list, such as Hu and Liu's (2004): one word a line, and ``;`` before a comment.

    Parameters
    ----------
    path : path
        One file, or a folder with ``negative-words.txt`` and ``positive-words.txt``.

    Returns
    -------
    list of str
        The words as they are written, without polarities. A folder's negative words come first.
    """
    path = Path(path)
    files = [path / "negative-words.txt", path / "positive-words.txt"] if path.is_dir() else [path]
    words = [
        line.strip() for file in files for _, line in filled_lines(file) if not line.lstrip().startswith(";")
    ]
    if not words:
        raise ValueError(f"{path} holds no words")
    return words


def _collect(
    path: StrPath, parse: Callable[[str], tuple[str, str]], wanted: tuple[str, ...]
) -> LabelledTexts:
    corpus = LabelledTexts([], [])
    for number, line in filled_lines(path):
        try:
            text, label = parse(line.strip())
        except KeyError as error:
            raise ValueError(f"{path}, line {number}: the field {error} is missing") from None
        except json.JSONDecodeError as error:
            raise ValueError(f"{path}, line {number}: this is not one JSON record ({error.msg})") from None
        except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
            raise ValueError(f"{path}, line {number}: {error}") from None
        if label in wanted:
            corpus.texts.append(text)
            corpus.labels.append(label)
    if not corpus.texts:
        raise ValueError(f"{path} holds no labelled text")
    return corpus


def _element(review: str, tag: str) -> str | None:
    content, end, _ = review.partition(f"<{tag}>")[2].partition(f"</{tag}>")
    return content.strip() if end else None


def _string(record: Any, field: str) -> str:
    if not isinstance(record[field], str):
        raise ValueError(f"the field {field!r} is not text")
    return record[field]


def _titled(title: str | None, text: str) -> str:
    return f"{title}\n{text}" if title else text


def _polarity(rating: Any) -> str:
    try:
        stars = float(rating)
    except (TypeError, ValueError):
        raise ValueError(f"the rating {rating!r:.40} is not a number") from None
    if not 1 <= stars <= 5:
        raise ValueError(f"the rating {stars:g} is not from 1 to 5")
    return "neutral" if stars == MIDDLE_RATING else "positive" if stars > MIDDLE_RATING else "negative"
