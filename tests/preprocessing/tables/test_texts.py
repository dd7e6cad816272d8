import pytest

from preprocessing.errors import UserError
from preprocessing.tables import read_texts

TEXTS = ["well, it costs 1,000", "so, good game", "yes, I do"]


@pytest.mark.parametrize(
    ("name", "data", "column"),
    [
        ("prose.txt", "\r\n".join(TEXTS), None),
        ("one-column.csv", "text\n" + "".join(f'"{text}"\n' for text in TEXTS), None),
        ("no-header.csv", "".join(f'{at},"{text}"\n' for at, text in enumerate(TEXTS)), None),
        ("table.txt", "id\ttweet\n" + "".join(f"7\t{text}\n" for text in TEXTS), None),
        ("table", "a;b\n" + "".join(f"other words;{text}\n" for text in TEXTS), "b"),
        ("lines.json", "".join(f'{{"id": 1, "body": "{text}"}}\n' for text in TEXTS), None),
    ],
)
def test_texts_come_from_lines_or_a_column(tmp_path, name, data, column):
    (tmp_path / name).write_bytes(data.encode())
    assert list(read_texts(tmp_path / name, text_column=column)) == TEXTS


@pytest.mark.parametrize("header", [[], ["text"]])
@pytest.mark.parametrize("texts", [["good game", "love you", TEXTS[0]], ["good game", *TEXTS]])
def test_in_a_table_of_one_column_a_comma_is_text(tmp_path, header, texts):
    (tmp_path / "texts.csv").write_text("\n".join([*header, *texts]))
    assert list(read_texts(tmp_path / "texts.csv")) == texts


def test_a_plain_file_keeps_its_empty_lines_and_has_no_columns(tmp_path):
    (path := tmp_path / "plain.txt").write_text("good game\n\nlove you\n")
    assert list(read_texts(path)) == ["good game", "", "love you"]
    with pytest.raises(UserError, match="not a table with a column 'body'"):
        list(read_texts(path, text_column="body"))


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("texts.csv", 'text\nhello\n""\nbye\n\n'),
        ("texts.jsonl", '{"text": "hello"}\n{"text": ""}\n{"text": "bye"}\n\n'),
    ],
)
def test_an_empty_text_is_a_row_and_a_blank_line_is_not(tmp_path, name, data):
    (tmp_path / name).write_text(data)
    assert list(read_texts(tmp_path / name)) == ["hello", "", "bye"]
