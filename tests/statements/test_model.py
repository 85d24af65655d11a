from itertools import pairwise

import numpy as np
import pytest
from reference.awkward import awkward_texts

from mcx._ext import spelling
from mcx._types import tokens_in
from mcx.statements.model import StatementModel
from mcx.statements.splitting import statements_at
from mcx.text.respelling import respelled
from mcx.text.tokens import tokenize


def read(texts):
    table = StatementModel.pretrained().read(tokenize(texts)).table()
    return [table.of_text(index) for index in range(len(texts))]


def parts(text):
    return [text[slice(*statement.span)] for statement in read([text])[0]]


@pytest.mark.parametrize(
    "expected",
    [
        ["Tasty bread", "but a surly baker."],
        ["Cold showers", "thin walls", "no lift."],
        ["It leaks.", "I want my money back!"],
        ["the room was lovely", "i could not get the wifi to work"],
        ["If I tap it twice, the screen goes blank."],
        ["The chairs, the desk and the lamp were broken."],
        ["They were not polite, quick or careful."],
        ["It has been nothing but trouble."],
    ],
)
def test_where_texts_are_cut(expected):
    joint = ", " if expected[0] == "Cold showers" else " "
    assert parts(joint.join(expected)) == expected


@pytest.mark.parametrize(
    "bullets", [("", "", ""), ("- ", "- ", "- "), ("• ", "* ", "+ "), ("1. ", "2. ", "3) ")]
)
def test_each_line_of_a_list_is_a_statement_without_its_bullet(bullets):
    items = ["no queues", "kind nurses", "no parking"]
    assert parts("\r\n".join(map("".join, zip(bullets, items, strict=True)))) == items


def test_wrapped_lines_are_not_cut():
    text = "The engineer who came to look at the boiler last week left a\nlarge hole in the kitchen wall."
    assert parts(text) == [text]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("it is not good", ["it", "is", "not good"]),
        ("if wet, slips, sadly", ["if wet, slips", "sadly"]),
        ("no soap, towels or tea, ok", ["no soap, towels or tea", "ok"]),
    ],
)
def test_the_rules_overrule_the_network(text, expected):
    tokens = tokenize([text])
    words = np.array(tokens.sentences()[0])
    eager = np.roll(words == ",", 1) if "," in text else np.ones(len(words), bool)
    spans = statements_at(tokens, np.where(eager, 9.0, -9.0))
    assert [text[tokens.starts[first] : tokens.ends[end - 1]] for first, end in spans] == expected


@pytest.mark.parametrize("seed", range(4))
def test_statements_hold_every_word_once_and_ignore_their_batch(seed):
    texts = awkward_texts(seed)
    judgements = StatementModel.pretrained().read(tokenize(texts))
    tokens, covered = judgements.tokens, tokens_in(judgements.spans)[0]
    assert (np.diff(covered) > 0).all()
    is_word = spelling.kinds(tokens.words)[tokens.ids] == spelling.KINDS.index("word")
    assert set(np.flatnonzero(is_word)) <= set(covered)
    for text, statements in zip(texts, read(texts), strict=True):
        assert statements == read([text])[0]
        edges = [0, *(edge for statement in statements for edge in statement.span), len(text)]
        assert all(before <= after for before, after in pairwise(edges))
        assert all(0.25 <= statement.confidence <= 1 for statement in statements)


def test_a_huge_text_with_no_full_stop_is_read_to_its_end():
    text = "the lid broke and " * 50_000 + "leaked"
    assert read([text])[0][-1].span.end == len(text)


@pytest.mark.parametrize(
    ("careless", "plain"),
    [
        ("It wasnt clean", "It wasn't clean"),
        ("DONT buy it, I cant sleep\nwont fit", "DOn't buy it, I can't sleep\nwon't fit"),
        ("Sooooo sloooow and tooo baaaad", "So slow and too bad"),
        ("takes AAA cells, zzzqqq", "takes AAA cells, zzzqqq"),
    ],
)
def test_careless_spelling_is_mended(careless, plain):
    mended, expected = respelled(tokenize(["", careless, "isnt"])), tokenize(["", plain, "isn't"])
    assert mended.sentences() == expected.sentences()
    for name in ("text_bounds", "line_starts"):
        assert getattr(mended, name).tolist() == getattr(expected, name).tolist()
    words = [careless[start:end] for start, end in zip(mended.starts[:-2], mended.ends[:-2], strict=True)]
    assert "".join(words) == "".join(careless.split())
