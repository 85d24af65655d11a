import json
from collections import Counter

import pytest

from mcx.datasets import read_amazon_stars, read_blitzer, read_dynasent, read_lexicon, read_webis

REVIEW = "<review>\n<title>\nA & B\n</title>\n<review_text>\n1 < 2 \x1a\nreally\n</review_text>\n</review>\n"


@pytest.fixture(params=["plain", "windows"])
def write(request, tmp_path):
    def to_file(name, text):
        windows = request.param == "windows"
        (tmp_path / name).write_text(
            text, "utf-8-sig" if windows else "utf-8", newline="\r\n" if windows else ""
        )
        return tmp_path / name

    return to_file


def test_blitzer(write, tmp_path):
    write("negative.review", REVIEW * 2)
    write("positive.review", REVIEW)
    assert read_blitzer(tmp_path) == (["A & B\n1 < 2 \x1a\nreally"] * 3, ["negative", "negative", "positive"])
    assert read_blitzer(tmp_path, titles=False).texts[0] == "1 < 2 \x1a\nreally"
    write("positive.review", REVIEW + REVIEW[:50])
    with pytest.raises(ValueError, match=r"positive\.review, review 2"):
        read_blitzer(tmp_path)


def test_stars(write):
    path = write("stars.txt", "5 #### fine #### really\n\n3 #### so so\n1.0 #### a\u2028b\n")
    assert read_amazon_stars(path) == (["fine #### really", "a\u2028b"], ["positive", "negative"])
    assert read_amazon_stars(path, neutral=True).labels[1] == "neutral"


def test_json_lines(write):
    webis = write("webis.jsonl", json.dumps({"rating": 4.0, "title": "Schön", "text": "Gut."}))
    assert read_webis(webis) == (["Schön\nGut."], ["positive"])
    records = [{"sentence": "Hm.", "gold_label": label} for label in ("neutral", "mixed", None)]
    assert read_dynasent(write("d.jsonl", "\n".join(map(json.dumps, records)))) == (["Hm."], ["neutral"])


def test_lexicon(write):
    assert read_lexicon(write("words.txt", "; a comment\n\nnaïve \ngood\n")) == ["naïve", "good"]


@pytest.mark.parametrize(
    ("reader", "line", "message"),
    [
        (read_amazon_stars, "fine", "expected 'stars #### text'"),
        (read_amazon_stars, "nan #### fine", "not from 1 to 5"),
        (read_webis, '{"text": "x"}', "'rating' is missing"),
        (read_webis, "[" * 100_000, ""),
        (read_dynasent, '{"sentence": 1, "gold_label": "neutral"}', "not text"),
        (read_dynasent, '{"sentence": "x", "gold_label": "good"}', "'good' is not"),
    ],
    ids=range(6),
)
def test_a_bad_line_is_named(write, reader, line, message):
    with pytest.raises(ValueError, match=f"line 2: .*{message}"):
        reader(write("corpus", f"\n{line}\n"))


@pytest.mark.parametrize("reader", [read_amazon_stars, read_webis, read_dynasent, read_lexicon])
def test_an_empty_file_is_refused(write, reader):
    with pytest.raises(ValueError, match="holds no"):
        reader(write("corpus", "\n"))


def test_the_real_corpora(data):
    assert Counter(read_blitzer(data / "blitzer/dvd").labels) == {"negative": 1000, "positive": 1000}
    assert Counter(read_webis(data / "webis_de/music.jsonl").labels) == {"negative": 1000, "positive": 1000}
    assert len(read_amazon_stars(data / "amazon_stars/pet.txt", neutral=True).texts) == 10_000
    assert len(read_dynasent(data / "dynasent/dynasent-v1.1-round01-yelp-dev.jsonl").texts) == 3600
    assert {"abnormal", "zippy"} <= set(read_lexicon(data / "opinion_lexicon"))
