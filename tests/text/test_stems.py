import Stemmer

from mcx._ext.tables import StringTable
from mcx.text import stems


def stemmed(words, stemmer):
    table, ids = stems.stems_of(StringTable(words), stemmer)
    return table.tolist(), ids.tolist()


def test_earlier_words_and_stemmers_leave_no_trace():
    words = ["running", "1990s", "cats", "runs", "häuser"]
    for stemmer in ("english", "english", "german", "english"):
        expected = [word if word == "1990s" else Stemmer.Stemmer(stemmer).stemWord(word) for word in words]
        distinct = list(dict.fromkeys(expected))
        assert stemmed(words, stemmer) == (distinct, [distinct.index(stem) for stem in expected])
        words = [*words[::-1], "a" * len(words) + "ing"]


def test_the_cache_stays_bounded_when_every_word_is_new(monkeypatch):
    monkeypatch.setattr(stems, "CACHED_WORDS", 50)
    sizes = []
    for length in range(1, 30):
        stemmed([letter * length for letter in "bcdfg"], "english")
        sizes.append(len(stems._local.cache.words) if hasattr(stems._local, "cache") else 0)
    assert 45 <= max(sizes) <= 50
