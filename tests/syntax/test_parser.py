import pickle
from itertools import pairwise

import numpy as np
import pytest
from reference import arcs as twin
from reference.awkward import awkward_texts
from reference.treebank import conllu, reviews

import mcx
from mcx.datasets.conllu import Tree, read_conllu
from mcx.syntax import dependencies, parser
from mcx.syntax.chunks import CHUNK_NAMES, chunks_from_tree
from mcx.syntax.classes import learn_classes
from mcx.text.columns import spelling_columns
from mcx.text.tokens import tokenize

SENTENCES = [
    "The lid of my new kettle broke, but they sent another one that works well.",
    "great sound no cable",
]


@pytest.fixture(scope="module")
def treebank(tmp_path_factory):
    path = tmp_path_factory.mktemp("treebank") / "made-up.conllu"
    path.write_text(conllu(80))
    return path


def test_a_worked_sentence():
    text = "  The new fan isn’t quiet."
    words = mcx.Parser.pretrained().parse(["", text])[1]
    assert [(text[slice(*word.span)], *word[2:]) for word in words] == [
        ("The", "DET", "B-NP", 2, "det"),
        ("new", "ADJ", "I-NP", 2, "amod"),
        ("fan", "NOUN", "I-NP", 5, "nsubj"),
        ("is", "AUX", "O", 5, "cop"),
        ("n’t", "PART", "O", 5, "advmod"),
        ("quiet", "ADJ", "O", None, "root"),
        (".", "PUNCT", "O", 5, "punct"),
    ]


@pytest.mark.parametrize("seed", range(3))
def test_every_sentence_gets_one_tree(seed):
    syntax = mcx.Parser.pretrained().parse(awkward_texts(seed))
    for start, end in pairwise(syntax.tokens.sentence_bounds):
        heads = syntax.heads[start:end]
        assert np.count_nonzero(heads < 0) == 1
        assert ((heads < 0) | ((start <= heads) & (heads < end))).all()
        for _ in range(end - start):
            heads = np.where(heads < 0, -1, syntax.heads[heads])
        assert (heads < 0).all()


def test_kernel_equals_its_twin():
    model = mcx.Parser.pretrained()
    syntax = model.parse([*SENTENCES, *awkward_texts(0, count=30)])
    tokens = syntax.tokens
    columns = spelling_columns(tokens) | model._classes.columns(tokens)
    given = dependencies._given(columns, syntax.tags, tokens.sentence_bounds).tolist()
    for start, end in pairwise(tokens.sentence_bounds.tolist()):
        words = zip(
            *(columns[name][start:end].tolist() for name in ("word", "suffix2", "class2")), strict=True
        )
        tags = zip(syntax.tags.strings()[start:end], syntax.tags.keys()[start:end].tolist(), strict=True)
        assert given[start:end] == twin.describe(list(words), list(tags))
        heads = np.maximum(syntax.heads[start:end] - start, -1)
        found = list(zip(heads, syntax.relations.ids[start:end] - 1, strict=True))
        assert found == twin.parse(model._dependencies, given[start:end])


def test_batches_and_threads_change_nothing(monkeypatch):
    texts = [*SENTENCES, *awkward_texts(1, count=40)]
    alone = [mcx.Parser.pretrained().parse([text])[0] for text in texts]
    assert list(mcx.Parser.pretrained().parse(texts)) == alone
    monkeypatch.setattr(parser, "BLOCK_TOKENS", 50)
    assert mcx.Parser.pretrained().set_params(n_jobs=3).parse(texts)[:] == alone
    assert list(mcx.Parser.pretrained().parse([])) == []


def test_training_learns_a_grammar_and_survives_saving(treebank, tmp_path):
    (tmp_path / "test.conllu").write_text(conllu(30, seed=1))
    model = mcx.Parser(n_jobs=1).fit(treebank)
    model.save(tmp_path / "one.mcx")
    mcx.Parser(n_jobs=2).fit(treebank).set_params(n_jobs=1).save(tmp_path / "two.mcx")
    assert (tmp_path / "one.mcx").read_bytes() == (tmp_path / "two.mcx").read_bytes()
    for version in (model, mcx.load(tmp_path / "one.mcx"), pickle.loads(pickle.dumps(model))):
        assert version.score(tmp_path / "test.conllu") == {"upos": 1, "uas": 1, "las": 1}


def test_one_word_is_enough_to_train_on(tmp_path):
    (tmp_path / "one.conllu").write_text("1\tHi\t_\tINTJ\t_\t_\t0\troot\t_\t_\n")
    words = mcx.Parser().fit(tmp_path / "one.conllu").parse(["two words"])[0]
    assert [word.head for word in words].count(None) == 1


def test_word_classes_group_words_that_keep_the_same_company():
    texts = [
        f"{left}{n % 7} {kind}{n % 100} {right}{n % 5}"
        for n in range(1000)
        for left, kind, right in ("axb", "cyd")
    ]
    classes = learn_classes(tokenize(texts + reviews(50)[0]))
    xs, ys = (set(classes.columns(tokenize([f"{kind}{n}" for n in range(100)]))["class1"]) for kind in "xy")
    assert not xs & ys
    assert len(xs) < 60


def test_chunks_are_read_off_the_tree():
    tree = Tree(
        "My son 's very old tea kettle from Acme Labs leaks".split(),
        "PRON NOUN PART ADV ADJ NOUN NOUN ADP PROPN PROPN VERB".split(),
        [1, 6, 1, 4, 6, 6, 10, 8, 6, 8, -1],
        "nmod nmod case advmod amod compound nsubj case nmod flat root".split(),
    )
    assert [CHUNK_NAMES[label][0] for label in chunks_from_tree(tree)] == list("BIIIIIIOBIO")


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text.replace("\t", " "), "line 1: CoNLL-U has 10 tab-separated columns"),
        (
            lambda text: text.replace("\t0\troot", "\t2\troot"),
            "line 1: the heads from this word do not lead to a root",
        ),
        (lambda text: text.replace("\t0\troot", "\t99\troot"), "do not lead to a root"),
        (lambda text: text.replace("\t0\troot", "\t_\troot"), "the treebank needs dependencies"),
        (lambda text: text.replace("\n\n", "\n"), "expected word 7 of the sentence, not '1'"),
        (lambda text: "# only a comment", "holds no CoNLL-U sentence"),
    ],
)
def test_a_bad_treebank_is_named(treebank, tmp_path, change, message):
    (tmp_path / "bad.conllu").write_text(change(treebank.read_text()))
    with pytest.raises(ValueError, match=message):
        mcx.Parser().fit(tmp_path / "bad.conllu")


def test_a_treebank_saved_on_windows_is_the_same(treebank, tmp_path):
    (tmp_path / "windows.conllu").write_text(
        treebank.read_text().strip(), encoding="utf-8-sig", newline="\r\n"
    )
    assert read_conllu(tmp_path / "windows.conllu") == read_conllu(treebank)


def test_the_bundled_parsers_accuracy(data):
    scores = mcx.Parser.pretrained().score(data / "ud_ewt/en_ewt-ud-test.conllu")
    assert scores["upos"] >= 0.94
    assert scores["uas"] >= 0.83
    assert scores["las"] >= 0.80
