import pytest
from reference.treebank import conllu, reviews

import mcx
from mcx.evaluation import opinion_scores

SPANISH = """\
# text = Vino del bar.
1\tVino\t_\tNOUN\t_\t_\t0\troot\t_\t_
2-3\tdel\t_\t_\t_\t_\t_\t_\t_\t_
2\tde\t_\tADP\t_\t_\t4\tcase\t_\t_
3\tel\t_\tDET\t_\t_\t4\tdet\t_\t_
4\tbar\t_\tNOUN\t_\t_\t1\tnmod\t_\t_
5\t.\t_\tPUNCT\t_\t_\t1\tpunct\t_\t_

1\tBueno\t_\tADJ\t_\t_\t0\troot\t_\t_
"""


def test_conllu_annotations_point_into_the_callers_text(tmp_path):
    (tmp_path / "es.conllu").write_text(SPANISH)
    mcx.ConlluParser(tmp_path / "es.conllu").save(tmp_path / "parser.mcx")
    parser, text = mcx.load(tmp_path / "parser.mcx"), " Bueno\nVino  del bar."
    assert [
        (word.text, text[slice(*word.span)], word.chunk, word.head) for word in parser.parse(["", text])[1]
    ] == [
        ("Bueno", "Bueno", "O", None),
        ("Vino", "Vino", "B-NP", None),
        ("de", "del", "O", 4),
        ("el", "del", "B-NP", 4),
        ("bar", "bar", "I-NP", 1),
        (".", ".", "O", 1),
    ]
    assert parser.score(tmp_path / "es.conllu") == {"upos": 1, "uas": 1, "las": 1}
    with pytest.raises(ValueError, match=r"texts\[0\] is not in .*, from 'malo' on"):
        parser.parse(["Bueno malo"])


def assert_serves_the_extractor(parser, tmp_path):
    extractor = mcx.TargetExtractor(parser=parser).fit(*reviews(80))
    extractor.save(tmp_path / "extractor.mcx")
    texts, opinions = reviews(30, seed=1)
    predicted = mcx.load(tmp_path / "extractor.mcx").predict([*texts, "", "odd \ud800\x00 text"])
    assert opinion_scores(opinions, predicted[:30]).f1 > 0.9


@pytest.mark.external
def test_spacy(tmp_path):
    text = "  The new fan isn’t quiet. Bad!"
    words = mcx.SpacyParser().parse(["", text])[1]
    assert [text[slice(*word.span)] for word in words] == "The new fan is n’t quiet . Bad !".split()
    assert [word[2:] for word in words[1:3]] == [("ADJ", "I-NP", 2, "amod"), ("NOUN", "I-NP", 5, "nsubj")]
    assert mcx.SpacyParser(universal=False).parse([text])[0][2].head == 3
    assert [word.head for word in words[-2:]] == [None, 7]
    assert_serves_the_extractor(mcx.SpacyParser(), tmp_path)
    with pytest.raises(ValueError, match="spaCy has no pipeline 'pytest'"):
        mcx.SpacyParser("pytest").parse(["a text"])


@pytest.fixture(scope="module")
def toy_stanza(tmp_path_factory):
    """The real library, with a tiny model of the made-up treebank."""
    from stanza.models import parser, tagger

    folder = tmp_path_factory.mktemp("stanza")
    (folder / "resources.json").write_text("{}")
    (folder / "toy.conllu").write_text(conllu(150))
    shared = f"""
        --train_file {folder}/toy.conllu --eval_file {folder}/toy.conllu --shorthand en_toy --lang en
        --save_dir {folder} --no_pretrain --no_char --cpu --no_second_optim --max_steps 50 --eval_interval 50
        --batch_size 100 --hidden_dim 32 --deep_biaff_hidden_dim 32 --num_layers 1 --word_emb_dim 16 --tag_emb_dim 16
        --dropout 0 --word_dropout 0 --lr 0.01
    """.split()
    tagger.main([*shared, "--save_name", "tagger.pt"])
    parser.main([*shared, "--save_name", "parser.pt"])
    paths = {
        "dir": folder,
        "pos_model_path": folder / "tagger.pt",
        "depparse_model_path": folder / "parser.pt",
    }
    return mcx.StanzaParser("en", allow_unknown_language=True, lemma_use_identity=True, **paths)


@pytest.mark.external
def test_stanza(toy_stanza, tmp_path):
    text = " The  fan is quiet. I bought a noisy lid."
    words = toy_stanza.parse(["", text])[1]
    assert [text[slice(*word.span)] for word in words] == "The fan is quiet . I bought a noisy lid .".split()
    # The toy model is too small to be right, so the library's own reading of the same words is the oracle.
    document = toy_stanza._resource()("The fan is quiet .\nI bought a noisy lid .")
    assert [(word.tag, word.head, word.relation) for word in words] == [
        (word.upos, first + word.head - 1 if word.head else None, word.deprel.partition(":")[0])
        for first, sentence in zip((0, 5), document.sentences, strict=True)
        for word in sentence.words
    ]
    assert_serves_the_extractor(toy_stanza, tmp_path)


@pytest.mark.external
def test_stanza_says_what_to_do_when_it_has_no_models(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"run stanza\.download\('en'\)"):
        mcx.StanzaParser(dir=tmp_path).parse(["a text"])
