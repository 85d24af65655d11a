"""Kinds of wording, through `mcx.analyze`. `wording.json` was written by a model and never trained on."""

import json
from pathlib import Path

import pytest

import mcx

EXAMPLES = json.loads(Path(__file__).with_name("wording.json").read_text("utf-8"))


def review_of(text, **options):
    return mcx.analyze([text], **options)[0]


def findings(review):
    points = [(each.kind, each.confidence, each.general) for each in review.statements]
    return review.sentiment, review.probability, points, [each[2:] for each in review.opinions]


@pytest.mark.parametrize("kind", EXAMPLES)
def test_each_kind_of_wording_holds(kind):
    texts, expected = zip(*EXAMPLES[kind], strict=True)
    found = [[each.kind for each in review.statements] for review in mcx.analyze(texts, opinions=False)]
    wrong = [text for text, kinds, wanted in zip(texts, found, expected, strict=True) if kinds != wanted]
    assert len(wrong) <= 0.25 * len(texts), wrong


@pytest.mark.parametrize("text", ["n/a", "None.", "no comments", "--", "?", "Nothing to add"])
def test_a_non_answer_has_no_findings(text):
    assert review_of(text, neutral=True)[2:] == (None, None, [], [])


@pytest.mark.parametrize(
    "text", ["No downsides.", "I can't praise the nurses enough.", "It isn't a bad phone."]
)
def test_negation_that_praises(text):
    review = review_of(text)
    assert (review.sentiment, [each.kind for each in review.statements]) == ("positive", ["praise"])


def test_general_verdicts_are_told_from_specific_points():
    statements = review_of(
        "Dreadful company. They lost my passport. Love it! The seats are roomy."
    ).statements
    assert [(each.kind, each.general) for each in statements] == [
        ("complaint", True),
        ("complaint", False),
        ("praise", True),
        ("praise", False),
    ]


@pytest.mark.parametrize(
    "careless",
    [
        "The bed wasnt good.",
        "The bed wasnâ€™t good.",
        "The bed wasn‚Äôt good.",
        "The bed wasn\\'t good.",
        "The bed wasn't goooood.",
        "The bed wasn't go\xadod.",
    ],
)
def test_careless_text_reads_as_the_clean_text_with_its_own_offsets(careless):
    review = review_of(careless)
    assert findings(review) == findings(review_of("The bed wasn't good."))
    assert review.statements[0].span == (0, len(careless))
    assert review.opinions[0].expression.end == len(careless) - 1


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("The pool, the garden and the restaurant were all lovely.", ["garden", "pool", "restaurant"]),
        ("I love the colour, the size and the price.", ["colour", "price", "size"]),
        ("I ordered a salad and the dressing was awful.", ["dressing"]),
    ],
)
def test_a_list_of_targets(text, targets):
    assert sorted(text[slice(*each.target)] for each in review_of(text).opinions if each.target) == targets


@pytest.mark.parametrize("text", ["Low salary.", "High fees.", "A dark theme would be great."])
def test_an_opinion_is_no_praise_in_a_complaint_or_a_request(text):
    opinions = mcx.TargetExtractor.pretrained().predict([text], threshold=0.05)[0]
    assert opinions
    assert "positive" not in [each.polarity for each in opinions]


def test_opinions_lie_inside_statements(data):
    texts = mcx.datasets.read_blitzer(data / "blitzer/kitchen").texts[::4]
    for review in mcx.analyze(texts):
        for span in (span for opinion in review.opinions for span in opinion[:2] if span):
            assert any(start <= span.start < span.end <= end for (start, end), *_ in review.statements)
