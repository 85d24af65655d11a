import pytest

from mcx.datasets import read_columns, read_crfsuite
from mcx.datasets.columns import read_templates


@pytest.fixture
def write(tmp_path):
    def file(text, encoding="utf-8"):
        (tmp_path / "file").write_bytes(text.encode(encoding))
        return tmp_path / "file"

    return file


@pytest.mark.parametrize(
    "text",
    ["# B\na\xa0b I\n\né O\n", "\ufeff#\tB\r\na\xa0b\tI\t\r\n \r\n\r\né\tO", "\n#   B \ra\xa0b I\r\ré O\r\r"],
)
def test_columns_as_people_save_them(write, text):
    assert list(read_columns(write(text))) == [[("#", "B"), ("a\xa0b", "I")], [("é", "O")]]


def test_tabs_let_a_cell_hold_spaces_or_nothing(write):
    assert list(read_columns(write("New York\t\tB\n \tSP\tO\n"))) == [
        [("New York", "", "B"), ("", "SP", "O")]
    ]


def test_conll2000(data):
    sequences = list(read_columns(data / "conll2000" / "test.txt"))
    assert (len(sequences), sum(map(len, sequences))) == (2012, 47377)


def test_crfsuite_values_escapes_and_weights(write):
    path = write("@weight:2.5\nB\ta\tb:0.5\ta\tc\\:d\\\\:-2\t\te\\f\r\n\\:\n\nO\tx y:\n")
    assert list(read_crfsuite(path)) == [
        ([{"a": 2, "b": 0.5, "c:d\\": -2, "e\\f": 1}, {}], ["B", ":"], 2.5),
        ([{"x y": 1}], ["O"], 1),
    ]


def test_templates_in_both_spellings(write):
    path = write("# words\nU00:%x[-1,0]/%x[0,1]\n\nU01:bias\n1[+2]|0\nU02:%x[-1,0]/%x[0,1]\nB\n")
    assert read_templates(path) == ["0[-1]|1[0]", "", "1[+2]|0"]


@pytest.mark.parametrize(
    ("reader", "text", "message"),
    [
        (read_columns, "a B\n\nb c O\n", "line 3: found 3 columns"),
        (read_crfsuite, "O\ta\nO\tw:soup\n", "line 2: 'w:soup' needs a finite number"),
        (read_crfsuite, "O\ta:nan\n", "line 1"),
        (read_crfsuite, "@weight:-1\nO\ta\n", "line 1"),
        (read_templates, "U0:%x[0,0]\nB1:%x[0,0]\n", "line 2"),
        (read_templates, "U0:%t[0,0]\n", "line 1"),
        (read_templates, "B\n", "no template"),
    ],
)
def test_a_bad_line_is_named(write, reader, text, message):
    with pytest.raises(ValueError, match=message):
        list(reader(write(text)))


def test_another_encoding_is_named(write):
    with pytest.raises(ValueError, match="not UTF-8"):
        list(read_columns(write("é O\n", "utf-16")))
