"""What the fuzzer tries. Each target takes bytes and a scratch file, and raises only if it finds a fault."""

import contextlib
import io
import json
import math
import os
import warnings
import zipfile
from itertools import islice, pairwise
from pathlib import Path

import pandas as pd

import mcx
from mcx import _archive
from mcx.analysis.batches import joined_rows
from mcx.datasets.conllu import read_conllu
from mcx.datasets.opinions import _FORMATS
from mcx.records.json_rows import JsonRows
from mcx.statements.model import StatementModel
from mcx.tables.dates import YEARS, as_day
from mcx.tables.headings import headings_of
from mcx.tables.ratings import count_cells, find_scale
from mcx.tables.reader import open_table
from mcx.text.tokens import tokenize
from reference import tokenizer as twin
from reference.awkward import awkward_texts
from reference.treebank import conllu

STORED = sorted((Path(__file__).parents[1] / "compatibility").glob("version*/*.mcx"))
TEXTS = ["The fan is quiet, but the lid is awful.", ""]
USES = {
    "Analyzer": lambda model: list(model.analyze(TEXTS)),
    "CRF": lambda model: use_crf(model),
    "MarkovChainClassifier": lambda model: model.predict([[1, 0, 2]]),
    "Parser": lambda model: list(model.parse(TEXTS)),
    "SentimentClassifier": lambda model: model.predict(TEXTS),
    "TargetExtractor": lambda model: model.predict(TEXTS),
    "TermSelector": lambda model: model.transform([[1, 0, 2]]),
    "ThemeModel": lambda model: model.predict(TEXTS),
    "Vectorizer": lambda model: model.transform(TEXTS),
}
READERS = [
    *(lambda path, name=name: mcx.datasets.read_opinions(path, name) for name in _FORMATS),
    read_conllu,
    mcx.datasets.read_amazon_stars,
    mcx.datasets.read_dynasent,
    mcx.datasets.read_webis,
    mcx.datasets.read_lexicon,
    mcx.datasets.read_columns,
    mcx.datasets.read_crfsuite,
    lambda path: mcx.datasets.read_blitzer(path.parent),
]
TABLE_SUFFIXES = (".csv", ".txt", ".json", ".jsonl")
CORPORA = [
    '{"text": "a lid", "opinions": [{"target": {"start": 2, "end": 5}, "expression": "a", "polarity": "pos"}]}',
    '<s><sentence><text>a lid</text><aspectTerm term="lid" from="2" to="5" polarity="negative"/></sentence></s>',
    '[{"text": "a b", "opinions": [{"Target": [["a"], ["0:1"]], "Polar_expression": [[], []], "Polarity": null}]}]',
    "a good lid####[([2], [0, 1], 'POS')]####x",
    "a O\nlid B-POS\ncap I\nok B-EXP\n",
    conllu(2),
    "5 #### a good lid",
    '{"sentence": "good", "gold_label": "positive"}',
    '{"rating": 1.0, "title": "a", "text": "b"}',
    "; comment\ngood\n",
    "a DT B-NP\nlid NN I-NP\n",
    "@weight:2\nB\tw=a\\:b:0.5\tc\n",
    "<review>\n<rating>5.0</rating><title>a</title><review_text>b</review_text></review>",
]


def tokenizer(content, scratch):
    text = content.decode(errors="surrogateescape")
    tokens = tokenize([text])
    rows = list(zip(tokens.starts, tokens.ends, [tokens.words[word] for word in tokens.ids], strict=True))
    assert [rows[start:end] for start, end in pairwise(tokens.sentence_bounds)] == twin.sentences(text)


def pipeline(content, scratch):
    text = content.decode(errors="surrogateescape")
    for opinion in mcx.TargetExtractor.pretrained().predict([text], threshold=0)[0]:
        assert all(0 <= span.start < span.end <= len(text) for span in opinion[:2] if span)
        assert 0 <= opinion.confidence <= 1
    for statement in StatementModel.pretrained().read(tokenize([text])).table().of_text(0):
        assert 0 <= statement.span.start < statement.span.end <= len(text)
    with warnings.catch_warnings(action="ignore"):
        ((batch, findings),) = mcx.analyze([text], adapt=False, opinions=False)._parts
    record = json.loads(JsonRows(batch, findings).lines([]).tobytes())
    assert record["text"] == text
    assert all(each["text"] == text[each["start"] : each["end"]] for each in record["statements"])


def use(load, path):
    """Loading may refuse a file in just one way. What it accepts may refuse to work, but only politely."""
    try:
        model = load(path)
    except mcx.ModelFileError:
        return
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(ValueError, TypeError):
        USES.get(type(model).__name__, repr)(model)


def use_crf(model):
    tokens = [["fan", "N"], ["is", "V"]] if model.templates else [{"word": "fan"}, {"word": "is"}]
    return (
        model.predict([tokens]),
        model.predict_marginals([tokens]),
        model.predict_single(tokens),
        model.to_crfsuite(os.devnull),
    )


def container(content, scratch):
    scratch.write_bytes(content)
    use(mcx.load, scratch)


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def contents(content, scratch):
    """Change a stored model behind valid checksums. Two bytes choose the file and its member, three a place."""
    if len(content) < 6:
        return
    members = members_of(STORED[content[0] % len(STORED)])
    name = [*members, *[_archive.MANIFEST] * len(members)][content[1] % (2 * len(members))]
    place, patch = int.from_bytes(content[2:5]), content[5:]
    if name == _archive.MANIFEST:
        members[name] = with_value_replaced(members[name], place, patch)
    else:
        member = io.BytesIO(members[name])
        member.seek(place % len(members[name]))
        member.write(patch)
        members[name] = member.getvalue()[: len(members[name])]
    container(_archive._pack(members, zipfile.ZIP_STORED), scratch)


def with_value_replaced(manifest, number, patch):
    tree, places = json.loads(manifest), []

    def visit(node):
        for key in node if isinstance(node, dict) else range(min(len(node), 3)):
            places.append((node, key))
            if isinstance(node[key], dict | list):
                visit(node[key])

    visit(tree)
    node, key = places[number % len(places)]
    values = [
        None,
        True,
        -1,
        0,
        1,
        2**40,
        0.5,
        float("nan"),
        "",
        patch[1:].decode("latin-1"),
        [],
        [0],
        {"dict": {}},
    ]
    node[key] = values[patch[0] % len(values)]
    return json.dumps(tree).encode()


def crfsuite(content, scratch):
    """The header is given the right size, or nearly every change would stop there."""
    scratch.write_bytes(content[:4] + len(content).to_bytes(4, "little") + content[8:])
    use(mcx.CRF.from_crfsuite, scratch)


def readers(content, scratch):
    """The first byte chooses the reader."""
    for name in ("positive.review", "negative.review"):
        scratch.with_name(name).write_bytes(content[1:])
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(ValueError):
        list(READERS[content[0] % len(READERS) if content else 0](scratch.with_name("positive.review")))


def tables(content, scratch):
    """The first byte chooses the file's ending and the options. Every cell is also tried as a date and a rating."""
    if not content:
        return
    (path := scratch.with_suffix(TABLE_SUFFIXES[content[0] % 4])).write_bytes(content[1:])
    options = {"skip_bad_rows": bool(content[0] & 4), "backslash_quotes": bool(content[0] & 8)}
    with warnings.catch_warnings(action="ignore"), contextlib.suppress(ValueError):
        with open_table(path, **options) as table:
            cells = [cell for row in islice(table.rows(table.columns[:9]), 50) for cell in row]
            headings = headings_of(table.text_columns(), table.questions)
            rows = list(joined_rows(islice(table.rows([each.name for each in headings]), 50), headings))
        tokens = tokenize([text or "" for (text,) in rows])
        assert set(tokens.section_starts) <= set(tokens.sentence_bounds)
        assert all(day is None or day.year in YEARS for day in (as_day(cell, True) for cell in cells))
        scale = find_scale(count_cells(cells), "score")
        assert all(rating is None or math.isfinite(rating) for rating in map(scale.read, cells))


def table_seeds(scratch):
    texts = [
        'Q1,Q2,Q3\nWhat did you like?,What went wrong?,When?\n"a ""b"", c",4/5,5. Januar 2020\n',
        'pros\tcons\tstars\nthe lid\t"the \\"cord\t1 - Poor\n',
        '{"reviews": {"100": {"review": "a good lid", "at": "Jul 3, 2018"}, "101": {"review": null}}}',
        '{"review": {"text": "a good lid"}, "score": "Very good"}\n"a bad lid"\n',
    ]
    seeds = [bytes([number]) + text.encode() for number, text in enumerate(texts)]
    frame = pd.DataFrame({"review": ["a good lid", "a bad lid"], "more": [{"a": 1}, None]})
    for suffix in ("csv.gz", "csv.bz2", "csv.xz", "csv.zip", "csv.tar", "xlsx", "parquet"):
        write = {"xlsx": frame.to_excel, "parquet": frame.to_parquet}.get(suffix, frame.to_csv)
        write(path := scratch.with_suffix(f".{suffix}"))
        seeds.append(b"\0" + path.read_bytes())
    return seeds


def crfsuite_seeds(scratch):
    import sklearn_crfsuite

    sklearn_crfsuite.CRF(model_filename=str(scratch)).fit([[{"word": "fan"}, {"word": "is"}]], [["B", "O"]])
    return [scratch.read_bytes()]


SEEDS = {
    tokenizer: lambda scratch: [text.encode(errors="replace") for text in awkward_texts(0, count=30)],
    pipeline: lambda scratch: [*SEEDS[tokenizer](scratch), TEXTS[0].encode()],
    container: lambda scratch: [path.read_bytes() for path in STORED if path.stat().st_size < 4000],
    contents: lambda scratch: [bytes([n, n // 3, 0, n, 7 * n % 256, n]) for n in range(60)],
    crfsuite: crfsuite_seeds,
    tables: table_seeds,
    readers: lambda scratch: [bytes([number]) + text.encode() for number, text in enumerate(CORPORA)],
}
TARGETS = {target.__name__: target for target in SEEDS}
