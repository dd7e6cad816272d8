"""`emojify predict`, which is tested here because it shares the tiny export and its server."""

import json
import socket

import pytest


def test_an_export_and_its_server_give_the_same_rows(emojify, server, tiny_export, tmp_path):
    texts = ["x" * (row % 7) for row in range(600)]
    (tmp_path / "in.txt").write_text("\n".join(texts) + "\n")
    local = emojify("predict", "--input", "in.txt", "--export-dir", tiny_export, "--format", "jsonl")
    assert local.stderr == "in.txt: 600 rows of plain lines, 86 of them with no text. The first is ''.\n"
    emojify("predict", "--input", "in.txt", "--url", server.url, "--output", "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == local.stdout
    rows = [json.loads(line) for line in local.stdout.splitlines()]
    assert [row["text"] for row in rows] == texts
    assert (rows[2]["emoji"], rows[2]["score"]) == ("😄", 0.6)


def test_sentences_are_printed_with_their_emoji_in_any_locale(emojify, server):
    result = emojify("predict", "hi", "", "[b]a\nb", "--url", server.url, env={"PYTHONIOENCODING": "ascii"})
    assert result.stdout == "hi 😄\n ❤️\n[b]a\\nb ⚾\n"


def test_a_column_of_a_table_becomes_csv(emojify, server, tmp_path):
    (tmp_path / "in.csv").write_text('id;note\n1;"été; ok"\n2;\n3;=A11\n', encoding="cp1252")
    flags = ["--text-column", "note", "--encoding", "cp1252", "--url", server.url]
    assert emojify("predict", "--input", "in.csv", *flags).stdout.splitlines() == [
        'text,emoji,score,"id","note"',
        '"été; ok","\'=1+1",0.6,"1","été; ok"',
        '"","❤️",0.6,"2",""',
        '"\'=A11","\'=1+1",0.6,"3","\'=A11"',
    ]


@pytest.mark.parametrize("typed", ["", "-", "--input -"])
def test_standard_input_is_read_and_its_text_and_keys_are_kept(emojify, server, typed):
    flags = ["--url", server.url, "--format", "jsonl"]
    row = json.loads(emojify("predict", *typed.split(), *flags, input='{"id": 7, "text": " hi "}\n').stdout)
    assert (row["text"], row["emoji"], row["id"]) == (" hi ", "=1+1", 7)


def test_what_a_killed_run_left_is_removed_by_the_next(emojify, server, tmp_path):
    (tmp_path / ".partial-999999999-out.csv").write_text("half")
    emojify("predict", "hi", "--output", "out.csv", "--url", server.url)
    assert [path.name for path in tmp_path.iterdir()] == ["out.csv"]


def test_a_failure_part_way_leaves_the_earlier_output_whole(emojify, server, tmp_path):
    (tmp_path / "in.txt").write_text("hi\n" * 300 + "x" * 200_000)
    (tmp_path / "out.csv").write_text("earlier")
    result = emojify("predict", "--input", "in.txt", "--output", "out.csv", "--url", server.url, status=2)
    assert "413" in result.stderr
    assert (tmp_path / "out.csv").read_text() == "earlier"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in.txt", "out.csv"]


def test_a_server_that_is_down_is_named_and_nothing_is_printed(emojify):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        url = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        result = emojify("predict", "hi", "--format", "csv", "--url", url, status=2)
    assert f"No answer from {url}" in result.stderr
    assert result.stdout == ""


@pytest.mark.parametrize(
    ("typed", "message"),
    [
        ("", "either sentences or --input"),
        ("hi --input in.txt", "either sentences or --input"),
        ("in.txt", "as in: emojify predict --input in.txt"),
        ("hi --export-dir a --url b", "not both"),
        ("--input missing.txt", "missing.txt does not exist"),
        ("--input in.txt --output in.txt", "would replace the input"),
        ("--input file://in.txt --output in.txt", "would replace the file of --input"),
        ("--input ram://b/in.txt --output ram://b/in.txt", "would replace the file of --input"),
        ("--input in.txt --output out.xlsx", "tells no format"),
        ("--input in.txt --output .", "is not a file"),
    ],
)
def test_a_mistake_is_named(emojify, tmp_path, typed, message):
    (tmp_path / "in.txt").write_text("hi\n")
    assert message in emojify("predict", *typed.split(), status=2).stderr
