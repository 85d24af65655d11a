from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from reference import tokenizer as twin
from reference.awkward import awkward_texts

from mcx._ext import spelling
from mcx._ext.tables import KeyTable, StringTable
from mcx.text import tokens as module
from mcx.text.tokens import tokenize


def words(text):
    return [word for sentence in tokenize([text]).sentences() for word in sentence]


def listed(tokens):
    rows = list(
        zip(tokens.starts.tolist(), tokens.ends.tolist(), [tokens.words[i] for i in tokens.ids], strict=True)
    )
    return [rows[start:end] for start, end in pairwise(tokens.sentence_bounds)]


@pytest.mark.parametrize("seed", range(8))
def test_kernel_equals_its_twin(seed):
    texts = [*awkward_texts(seed), "isn't a " * 150 + "b " * seed + "isn't " * 150]
    expected = [twin.sentences(text) for text in texts]
    for text, sentences in zip(texts, expected, strict=True):
        assert listed(tokenize([text])) == sentences, repr(text)
    together = tokenize(texts)
    assert listed(together) == [sentence for each in expected for sentence in each]
    assert np.diff(together.text_bounds).tolist() == [sum(map(len, each)) for each in expected]


@pytest.mark.parametrize("seed", range(3))
def test_offsets_rise_inside_the_text_and_hold_the_word(seed):
    for text in awkward_texts(100 + seed):
        previous = 0
        for start, end, word in (token for sentence in listed(tokenize([text])) for token in sentence):
            assert previous <= start < end <= len(text)
            assert text[start:end] == word or not word.isalnum() or {"&", "\xad"} & set(text[start:end])
            previous = end


GARBLES = ["â€™", "â\x80\x99", "‚Äô", "ΓÇÖ", "Ã¢â‚¬â„¢", "\ufffd", "\\'", "&amp;#39;"]


@pytest.mark.parametrize(
    "negation", ["isn’t", "isn't", "is n't", "isn 't", "isn&#39;t", *map("isn{}t".format, GARBLES)]
)
def test_negation_is_spelt_one_way(negation):
    text = f"{negation} good"
    assert words(text) == ["is", "n't", "good"]
    assert tokenize([text]).ends.tolist() == [2, len(negation), len(text)]


def test_lines_that_start_inside_a_sentence_are_noted(monkeypatch):
    monkeypatch.setattr(module, "BLOCK_CHARACTERS", (1, 10))
    tokens = tokenize(["no fees\nkind staff\nQuick", "one two\r\nthree"], n_jobs=2)
    assert tokens.line_starts.tolist() == [2, 7]
    assert tokens.excerpts(np.array([[1, 4], [7, 8]])).line_starts.tolist() == [1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("  ** nice soup", ["**", "nice", "soup"]),
        ("fish &amp; chips<br />", ["fish", "&", "chips"]),
        ("<i love it>", ["<", "i", "love", "it", ">"]),
        ("case😍😍 ❤️👍🏽", ["case", "😍", "😍", "❤", "👍"]),
        ("a\x00b\ud800c", ["a", "b", "\ud800", "c"]),
        ("it’s 4.5 :)", ["it", "'s", "4.5", ":)"]),
        ("dread\xadful â€œdealâ€\x9d", ["dreadful", '"', "deal", '"']),
        ("音が良い", ["音", "が", "良", "い"]),
    ],
)
def test_words(text, expected):
    assert words(text) == expected


def test_sentences():
    text = 'Dr. Who sent it to amazon.com... and said "no." Great!! 😍 fine\r\n- cheap\r\nand light'
    assert [" ".join(sentence) for sentence in tokenize([text]).sentences()] == [
        'Dr . Who sent it to amazon . com ... and said " no . "',
        "Great !! 😍",
        "fine",
        "- cheap and light",
    ]


@pytest.mark.parametrize(
    ("piece", "count"), [("word ", 200_000), ("😍", 100_000), ("<a ", 100_000), ("&", 1)]
)
def test_huge_texts_are_kept_whole(piece, count):
    text = piece * count
    tokens = tokenize([text])
    assert tokens.ends[-1] == len(text.rstrip())
    assert np.diff(tokens.sentence_bounds).max() <= 200


@pytest.mark.parametrize("seed", range(3))
def test_counting_alone_finds_the_same_tokens(seed):
    texts = [*awkward_texts(seed), "So it goes. Dr. No, 4. 5! Why? (Fine) now: n 't; www. end."]
    whole, counted = tokenize(texts), tokenize(texts, offsets=False)
    assert (counted.words.tolist(), counted.ids.tolist()) == (whole.words.tolist(), whole.ids.tolist())
    assert counted.text_bounds.tolist() == whole.text_bounds.tolist()


def test_blocks_and_threads_change_nothing(monkeypatch):
    texts = awkward_texts(0)
    whole = tokenize(texts)
    monkeypatch.setattr(module, "BLOCK_CHARACTERS", (1, 100))
    parts = tokenize(texts, n_jobs=3)
    assert listed(parts) == listed(whole)
    assert parts.words.tolist() == whole.words.tolist()
    assert listed(
        whole.excerpts(np.stack([whole.text_bounds[20:30], whole.text_bounds[21:31]], axis=1))
    ) == listed(tokenize(texts[20:30]))


@pytest.mark.parametrize(
    ("texts", "message"),
    [
        ("one text", "not a single string"),
        (["a", None], r"texts\[1\] is None"),
        (pd.DataFrame({"a": ["b"]}), "one column"),
    ],
)
def test_bad_texts_are_named(texts, message):
    with pytest.raises(TypeError, match=message):
        tokenize(texts)


def test_text_length_is_limited(monkeypatch):
    monkeypatch.setattr(module, "MAX_TEXT_LENGTH", 10)
    with pytest.raises(ValueError, match=r"texts\[1\] has 11 characters"):
        tokenize(["a", "b" * 11])


def test_tables_number_things_as_a_dict_does():
    strings = awkward_texts(1, count=3000, longest=4)
    numbers = {string: number for number, string in enumerate(dict.fromkeys(strings))}
    table = StringTable()
    assert table.add(strings).tolist() == [numbers[string] for string in strings]
    assert table.tolist() == list(numbers)
    assert table.take(table.sorted_ids()).tolist() == sorted(numbers)
    assert table.find(["no such string"]).tolist() == [-1]
    keys = KeyTable()
    assert keys.add(table.keys()[table.find(strings)]).tolist() == [numbers[string] for string in strings]
    assert keys.find(np.zeros(1, np.uint64)).tolist() == [-1]


def test_spelling_kernels_equal_string_methods():
    table = tokenize(awkward_texts(2)).words
    spellings = table.tolist()
    folded, ids = spelling.fold_case(table)
    assert [folded[i] for i in ids] == ["".join(c.lower()[0] for c in word) for word in spellings]
    for letters in (2, -3):
        cut = StringTable()
        ids = cut.add([word[:letters] if letters > 0 else word[letters:] for word in spellings])
        assert spelling.affixes(table, letters).tolist() == cut.keys()[ids].tolist()
    shapes = spelling.shapes(StringTable(["Fan", "Écran", "fan", "FAN", "f4"]))
    assert shapes[0] == shapes[1]
    assert len(set(shapes)) == 4
    kinds = spelling.kinds(StringTable(["4k", "4.5", ":)", "😍", "!!"]))
    assert [spelling.KINDS[kind] for kind in kinds] == ["word", "number", "emoji", "emoji", "punctuation"]


def test_spans_are_numbered_as_their_strings_are():
    text, phrases = "".join(awkward_texts(3)), StringTable(["known"])
    codes = np.array([*map(ord, text)], np.int32)
    spans = np.random.default_rng(0).integers(0, [len(text) - 30, 30], (2000, 2)).cumsum(axis=1)
    ids = spelling.add_spans(phrases, codes, spans)
    assert ids.tolist() == StringTable(["known"]).add([text[start:end] for start, end in spans]).tolist()
    assert [phrases[each] for each in ids] == [text[start:end] for start, end in spans]
    with pytest.raises(IndexError, match="span 0 lies outside"):
        spelling.add_spans(phrases, codes[:3], np.array([[1, 4]]))
