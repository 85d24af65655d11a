import pickle
import random
from collections import Counter

import pytest
from reference.marked import summarised
from scipy.stats import binomtest

from mcx.analysis import mentions as mentions_module
from mcx.analysis import summary as summary_module
from mcx.analysis.naming import Namer
from mcx.analysis.quotes import LONGEST_QUOTE
from mcx.analysis.summarizer import Summarizer
from mcx.analysis.summary import Summary


def random_reviews(seed, count):
    """Marked reviews, each with the (thing, sign) pairs that it holds."""
    rng = random.Random(seed)
    things = ["lid", "cord", "handle", "price", "spout"]
    for _ in range(count):
        pairs = [(rng.choice(things), rng.choice("++-=")) for _ in range(rng.randrange(4))]
        words = (
            f"[{thing}]{' so' * rng.randrange(9)} {{{sign}word{rng.randrange(12)}}}" for thing, sign in pairs
        )
        yield ". ".join(words), set(pairs)


@pytest.mark.parametrize("seed", range(3))
def test_counts_equal_a_plain_count(seed):
    reviews, pairs = zip(*random_reviews(seed, 300), strict=True)
    votes = Counter(pair for review in pairs for pair in review)
    mentions = Counter(thing for review in pairs for thing in {thing for thing, _ in review})
    aspects = summarised(reviews).aspects()
    assert [aspect.reviews for aspect in aspects] == sorted(mentions.values(), reverse=True)
    for aspect in aspects:
        praise, criticism = votes[aspect.name, "+"], votes[aspect.name, "-"]
        assert aspect[1:4] == (mentions[aspect.name], praise, criticism)
        assert aspect.net == (praise - criticism) / (praise + criticism)
        share = binomtest(praise, praise + criticism).proportion_ci(method="wilson")
        assert aspect.interval == pytest.approx((2 * share.low - 1, 2 * share.high - 1), abs=1e-6)
        for quote in aspect.quotes:
            assert quote.text[slice(*quote.target)] == aspect.name
            assert (aspect.name, "+" if quote.polarity == "positive" else "-") in pairs[quote.row]


def test_batches_and_merging_change_nothing(monkeypatch):
    reviews = [review for review, _ in random_reviews(0, 300)]
    whole, merged = summarised(reviews), Summary()
    for start, stop in ((200, 300), (0, 7), (7, 200)):
        merged += pickle.loads(pickle.dumps(summarised(reviews[start:stop], first_row=start)))
    monkeypatch.setattr(mentions_module, "MOST_OPINIONS", 40)
    for other in (summarised(reviews, size=7), merged):
        assert (other.aspects(), other.sentiments, other.rows) == (whole.aspects(), whole.sentiments, 300)


def test_a_brief_summary_has_every_count_and_the_leading_aspects_details(monkeypatch):
    monkeypatch.setattr(mentions_module, "LEADING_ASPECTS", 5)
    monkeypatch.setattr(mentions_module, "LEADING_WORDINGS", 8)
    reviews = [*(review for review, _ in random_reviews(0, 300)), "[hinge] {-stiff}"]
    whole, brief = summarised(reviews).aspects(), summarised(reviews, brief=True).aspects()
    assert [each[:6] + each[7:] for each in brief[:5]] == [each[:6] + each[7:] for each in whole[:5]]
    for one, other in zip(brief[:5], whole, strict=False):  # wordings that tie for the last place may differ
        assert [count for _, count in one.expressions["positive"]] == [
            count for _, count in other.expressions["positive"]
        ]
    assert (brief[5][:6], brief[5].quotes) == (whole[5][:6], [])


def test_adding_leaves_both_summaries_as_they_were():
    one, other = summarised(["[lid] {+good}"]), summarised(["[lid] {-bad}", None], first_row=1)
    assert ((one + other).rows, (one + other).aspects()[0][:4]) == (3, ("lid", 2, 1, 1))
    assert (one.rows, one.aspects()[0][:4], other.aspects()[0][:4]) == (1, ("lid", 1, 1, 0), ("lid", 1, 0, 1))


@pytest.mark.parametrize(
    "mentions",
    [
        ("battery", "Batteries", "the battery", "my BATTERY's"),
        ("set up", "setup", "Set-up"),
        ("knife", "these knives"),
        ("cookie", "cookies"),
        ("glass", "glasses"),
        ("box", "boxes"),
        ("sound", "sound quality", "quality of the sound"),
        ("case", "cases"),
        ("CPU", "CPUs"),
        ("taxi", "taxis"),
        ("brioche", "brioches"),
        ("bonus", "bonuses"),
        ("shoe", "shoes"),
        ("lens", "lenses"),
        ("mouse", "mice"),
        ("café", "cafe\u0301"),
        ("fish & chips", "fish &amp; chips"),
    ],
)
def test_spellings_of_one_aspect(mentions):
    (aspect,) = summarised([f"[{mention}] {{+good}}" for mention in mentions]).aspects()
    assert aspect.reviews == len(mentions)


def test_different_things_stay_apart():
    words = ["plan", "plane", "light", "lighting", "base", "bass", "battery", "battery life"]
    assert len({Namer().name(word, True)[0] for word in words}) == len(words)


def test_pronouns_and_filler_are_no_aspects():
    filler = [f"[{word}] {{+good}}" for word in ("It", "this", "these things", "this product", "one", "5")]
    assert [aspect.name for aspect in summarised([*filler, "{+good}", "[lid] {-bad}"]).aspects()] == ["lid"]
    assert Namer().name("works", nominal=False) == ("", "")


def test_users_groups():
    reviews = ["[AA batteries] {+good}", "[charge] {-poor}", "[battery door] {-loose}", "[lid] {+good}"]
    aspects = summarised(reviews, {"Power": ["battery", "charge"], "Build": "battery door"}).aspects()
    assert [aspect[:4] for aspect in aspects] == [("Power", 2, 1, 1), ("Build", 1, 0, 1), ("lid", 1, 1, 0)]
    with pytest.raises(ValueError, match="'lids' is in two groups"):
        Summarizer({"top": ["lid"], "cover": ["lids"]})


def test_a_much_praised_thing_is_not_the_top_dislike():
    reviews = ["[sound] {+good}"] * 90 + ["[sound] {-bad}"] * 6 + ["[app] {-bad}"] * 5
    aspects = summarised(reviews).aspects()
    assert (aspects.likes(1)[0].name, aspects.dislikes(1)[0].name) == ("sound", "app")
    assert aspects[0].expressions == {"positive": [("good", 90)], "negative": [("bad", 6)]}
    assert [quote.row for quote in aspects[0].quotes] == [0, 90]  # repeats are quoted once


@pytest.mark.parametrize(
    ("before", "between", "after"), [(0, 0, 500), (500, 0, 0), (500, 5, 500), (9, 500, 9)]
)
def test_a_quote_from_a_long_sentence(before, between, after):
    review = "and " * before + "[lid] " + "is " * between + "{-bad}" + " too" * after
    (quote,) = summarised([review]).aspects()[0].quotes
    assert len(quote.text) <= LONGEST_QUOTE + 2
    assert quote.text[slice(*quote.target)] == "lid"
    assert quote.expression is None if between == 500 else quote.text[slice(*quote.expression)] == "bad"


def test_memory_is_bounded_when_every_row_brings_new_words(monkeypatch):
    monkeypatch.setattr(summary_module, "MAX_ASPECTS", 100)
    monkeypatch.setattr(summary_module, "MAX_EXPRESSIONS", 100)
    monkeypatch.setattr(mentions_module, "MOST_OPINIONS", 500)
    reviews = [f"[lid] {{+good}} [part{n}] {{-odd{n}}}" for n in range(10_000)]
    few, many = summarised(reviews[:1000], size=250), summarised(reviews, size=250)
    rows = 4 * 9000  # each row of a theme takes four bytes
    assert len(pickle.dumps(many)) < 1.2 * len(pickle.dumps(few)) + rows
    assert many.aspects()[0][:3] == ("lid", 10_000, 10_000)
