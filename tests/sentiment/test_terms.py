import random
from collections import Counter

import numpy as np
import pytest
from reference import presence as twin

from mcx.sentiment import presence as presence_module
from mcx.sentiment.languages import Language, find_language
from mcx.sentiment.presence import fingerprints
from mcx.sentiment.terms import LENGTH_OFFSET, NEGATION_REACH, LocalCorpus
from mcx.text.tokens import tokenize
from mcx.text.vocabulary import Vocabulary

LANGUAGE = Language(negators="not never", contrasts="but")
WORDS = "aa bb cc dd ee ff gg not never but , . 😍 ¬".split()


def random_texts(seed):
    rng = random.Random(seed)
    return [" ".join(rng.choices(WORDS, k=rng.randrange(25))) for _ in range(12)]


def plain_words(text):
    sentences = tokenize([text]).sentences()
    breaks = {"but", ",", ".", "😍", "¬"}
    return [word for s in sentences for word in twin.marked(s, {"not", "never"}, breaks, NEGATION_REACH)]


@pytest.mark.parametrize("seed", range(20))
def test_terms_and_products_equal_their_twins(seed, monkeypatch):
    monkeypatch.setattr(presence_module, "BLOCK_CELLS", 40)
    texts, longest, min_texts = random_texts(seed), 1 + seed % 3, 1 + seed % 2
    words = [plain_words(text) for text in texts]
    held = [twin.terms(text, longest) for text in words]
    corpus = LocalCorpus.of(tokenize(texts), LANGUAGE, n_jobs=2)
    vocabulary = corpus.terms(longest, min_texts)
    frequencies = Counter(term for terms in held for term in terms)
    assert set(vocabulary.names()) == {term for term, count in frequencies.items() if count >= min_texts}
    np.testing.assert_allclose(corpus.scales, [(len(set(text)) + LENGTH_OFFSET) ** -0.5 for text in words])

    dense = np.array([[name in terms for name in vocabulary.names()] for terms in held], dtype=float)
    presence, rng = corpus.find(vocabulary), np.random.default_rng(seed)
    by_term, by_text = (rng.normal(size=(rows, 1 + seed % 9)) for rows in dense.shape[::-1])
    np.testing.assert_allclose(presence.per_text(by_term), dense @ by_term, atol=1e-12)
    np.testing.assert_allclose(presence.per_term(by_text), dense.T @ by_text, atol=1e-12)


@pytest.mark.parametrize("seed", range(5))
def test_vocabularies_merge_and_split(seed):
    parts = [LocalCorpus.of(tokenize(random_texts(seed + n)[:2]), LANGUAGE).terms(n, 1) for n in (1, 2, 3)]
    whole, places = Vocabulary.union(parts)
    assert whole.names() == sorted({name for part in parts for name in part.names()}, key=str.split)
    for part, columns in zip(parts, places, strict=True):
        assert whole.select(columns).names() == part.names()


def test_copies_share_a_fingerprint():
    corpus = LocalCorpus.of(tokenize(["aa bb", "AA  bb", "aa cc", ""]), LANGUAGE)
    vocabulary = corpus.terms(2, 1)
    first, copy, other, empty = fingerprints(corpus.find(vocabulary), len(vocabulary))
    assert first == copy != other != empty == 0


def test_languages():
    assert find_language("pt-BR") == find_language("Portuguese") == find_language("pt")
    assert find_language("fi").stemmer == "fi"
    assert find_language("sw") == Language()
    assert find_language("zh_CN").longest_term == 3
    with pytest.raises(ValueError, match="code such as"):
        find_language("Klingon!")
