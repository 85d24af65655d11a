import csv
import json
import logging

import pandas as pd
import pytest

from mcx.tables.headings import kind_held
from mcx.tables.reader import open_table

WORDS = "lid cord handle spout base filter switch light".split()
SHORT = [f"Poor {word} design" for word in WORDS]
MEDIUM = [f"The {word} is rather nice." for word in WORDS]
LONG = [
    f"The {word} broke in its very first week, and nobody at the shop would take it back." for word in WORDS
]
SCALE = ["Very satisfied", "Somewhat dissatisfied"] * 4
LIKED, IMPROVE = "What did you like most about your stay?", "How could we improve?"


@pytest.fixture
def chosen(tmp_path, caplog):
    caplog.set_level(logging.INFO)

    def choose(columns, names=(), besides=()):
        pd.DataFrame({"id": [f"R{row}" for row in range(8)]} | columns).to_csv(
            tmp_path / "a.csv", index=False
        )
        with open_table(tmp_path / "a.csv") as table:
            return table.text_columns(names, besides)

    return choose


@pytest.mark.parametrize(
    "columns",
    [
        {"positive": LONG, "negative": SHORT},
        {"Pros": MEDIUM, "Cons": MEDIUM, "Advice to Management": SHORT},
        {"Negative_Review": LONG, "Positive_Review": WORDS},
        {"liked": MEDIUM, "disliked": [None] * 8},
        {"Review": SHORT, "Detailed Review": LONG},
        {"comment": SHORT, "Full story": LONG},
        {"review": SHORT, "pros": LONG, "cons": SHORT},
        {LIKED: LONG, IMPROVE: SHORT, "Why did you come to us?": MEDIUM},
        {"pros": MEDIUM, "cons": MEDIUM, "comments": LONG[:2] + [None] * 6},
    ],
    ids=", ".join,
)
def test_all_parts_are_read_where_none_is_the_body(chosen, caplog, columns):
    assert chosen(columns | {"likes": range(8), "How satisfied were you?": SCALE}) == list(columns)
    assert "Left out" not in caplog.text


@pytest.mark.parametrize(
    "columns",
    [
        {"body": LONG, "title": SHORT},
        {"review": LONG, "pros": SHORT, "cons": SHORT},
        {"text": SHORT, "developer_reply": LONG},
        {"review": SHORT, "product description": LONG},
        {"guest remarks": MEDIUM, "Response from owner": LONG},
    ],
    ids=", ".join,
)
def test_a_body_is_read_alone_and_the_rest_is_named(chosen, caplog, columns):
    body, *others = columns
    assert chosen(columns) == [body]
    assert f"Left out the text in {', '.join(map(repr, others))};" in caplog.text


def test_named_columns_are_read_in_their_order(chosen, caplog):
    assert chosen({"title": SHORT, "body": LONG, "reply": MEDIUM}, ["Body", "title", "body"]) == [
        "body",
        "title",
    ]
    assert "Left out the text in 'reply'" in caplog.text


@pytest.mark.parametrize("besides", [[], ["product", "rating", "date"]])
def test_ids_and_names_are_no_reviews(chosen, besides):
    with pytest.raises(ValueError, match="found no column of text"):
        chosen({"product": SHORT, "rating": 4, "date": "2024-01-05"}, besides=besides)


@pytest.mark.parametrize(
    ("kind", "names"),
    [
        (
            "complaint",
            ["CONS", "negativeReview", "What did you not like?", "What do you like least about us?"],
        ),
        ("complaint", ["What didn’t you like?", "What frustrated you, and how could we improve?"]),
        ("praise", ["pros_text", "Liked", LIKED, "What did we do well?"]),
        (
            "request",
            ["Suggestions", IMPROVE, "What would you like to see next year?", "What could we do better?"],
        ),
        (None, ["review", "iPhone Pro review", "Pros and cons", "What did you like or dislike?", "consumer"]),
        (
            None,
            [
                "What was the service like?",
                "Did you enjoy your stay? Tell us why",
                "Was your problem resolved?",
            ],
        ),
        (
            None,
            [
                "What problems is it solving for you?",
                "How has it improved your work?",
                "What best describes it?",
            ],
        ),
        (None, ["Is there anything else you would like to tell us?", "What is it like to work here?"]),
    ],
)
def test_what_a_heading_asks_for(kind, names):
    assert dict.fromkeys(names, kind) == {name: kind_held(name) for name in names}


ANSWERS = [
    ["2024-01-05 10:00:00", f"R_{n}", *cells] for n, cells in enumerate(zip(SCALE, LONG, SHORT, strict=True))
]
ASKED = "Overall, how satisfied are you with us?"
QUALTRICS = [
    ["StartDate", "ResponseId", "Q1", "Q2", "Q3"],
    ["Start Date", "Response ID", ASKED, LIKED, IMPROVE],
    [json.dumps({"ImportId": name}) for name in ("startDate", "_recordId", "QID1", "QID2_TEXT", "QID3_TEXT")],
]
SURVEYS = {
    "qualtrics": QUALTRICS,
    "qualtrics without its third row": QUALTRICS[:2],
    "qualtrics in German": [QUALTRICS[0], ["Anfangsdatum", "Antwort-ID", *QUALTRICS[1][2:]]],
    "surveymonkey": [
        ["Start Date", "Respondent ID", ASKED, LIKED, IMPROVE],
        ["", "", "Response", "Open-Ended Response", "Open-Ended Response"],
    ],
    "google forms": [["Timestamp", "Code", ASKED, LIKED, IMPROVE]],
}


@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
@pytest.mark.parametrize("tool", SURVEYS)
def test_a_survey_has_one_header_and_its_questions_name_the_columns(tmp_path, tool, suffix):
    path, rows = tmp_path / f"survey.{suffix}", SURVEYS[tool] + ANSWERS
    if suffix == "csv":
        with open(path, "w", newline="") as file:
            csv.writer(file).writerows(rows)
    else:
        pd.DataFrame(rows).to_excel(path, index=False, header=False)
    with open_table(path) as table:
        columns = table.text_columns()
        assert [table.questions.get(column, column) for column in columns] == [LIKED, IMPROVE]
        assert list(table.rows([table.find(ASKED), *columns])) == [row[2:] for row in ANSWERS]
        assert table.number_of(0) == len(SURVEYS[tool]) + 1


def test_the_parts_of_a_question_keep_its_name(tmp_path):
    (tmp_path / "a.csv").write_text(
        "ID,Why?,,Tell us more.\n,Price,Other (please specify),Open-Ended Response\n1,x,y,z\n"
    )
    with open_table(tmp_path / "a.csv") as table:
        assert table.columns == ["ID", "Why? - Price", "Why? - Other (please specify)", "Tell us more."]
