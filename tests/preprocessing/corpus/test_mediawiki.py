import bz2
import gzip
import lzma
import os
import random
import subprocess
import sys
from xml.sax.saxutils import escape

import mwparserfromhell
import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from preprocessing.corpus.sources import read_chunks
from preprocessing.corpus.wikitext import prose
from preprocessing.corpus.workers import Workers
from preprocessing.errors import UserError
from preprocessing.resources import Resources

START = '<mediawiki xml:lang="en"><siteinfo><namespace key="1">Talk</namespace></siteinfo>\n'


def page(markup, title="Apple", extra=""):
    return f"<page><title>{title}</title>{extra}<revision><text>{escape(markup)}</text></revision></page>\n"


@pytest.fixture
def read(tmp_path):
    def read(pages, end="</mediawiki>", cut=None):
        (tmp_path / "dump").write_bytes((START + pages + end).encode()[:cut])
        return "".join(read_chunks([tmp_path / "dump"]))

    return read


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        ("An '''apple''' is a [[fruit]] of [[Malus|trees]].", "An apple is a fruit of trees."),
        ("{{Infobox|a={{b}}}}Red<ref name=a>Smith</ref><!-- sic --> fruit", "Red fruit"),
        ("== Uses ==\n\n* Pies<br>and [http://example.org cider]", "Uses\nPies and cider"),
        ("Ripe[[File:a.jpg|thumb|A [[tree]]]][[Category:Fruit]][[de:Apfel]]", "Ripe"),
        ("Ripe[[Image:a|thumb|A tree]][[ image _:b|A pie]][[talk:Apple|Chat]]", "Ripe"),
        ("Reif[[Bild:a.JPG|mini|Ein [[Baum]]]]\n[[分类:水果|苹果]] [[分類:果]]", "Reif"),
        (
            "See [[Alien: Covenant]] at [[3:10 to Yuma|ten past]].\n[[Dune: Two]]",
            "See Alien: Covenant at ten past.\nDune: Two",
        ),
        ("{|\n| cell\n|}\nSalt &amp; pepper&#xD800; __TOC__", "Salt & pepper"),
    ],
)
def test_markup_gives_its_prose(read, markup, expected):
    assert read(page(markup)) == expected + "\n"


def test_only_articles_are_read(read):
    pages = [page("one"), page("#REDIRECT [[A]]"), page("chat", "Talk:A"), page("chat", extra="<ns>3</ns>")]
    assert read("".join(pages) + page("two", "Alien: Covenant")) == "one\ntwo\n"


def test_a_dump_cut_at_any_byte_gives_what_it_has(read):
    first, second = page("First café."), page("Last <i>café</i>.")
    whole = len((START + first).encode())
    texts = {read(first + second, cut=cut) for cut in range(whole, whole + len(second))}
    assert all(text.startswith("First café.\n") for text in texts)
    assert "First café.\nLast\n" in texts


@pytest.mark.parametrize("compress", [lambda data: bz2.compress(data, 1), gzip.compress, lzma.compress])
def test_a_compressed_dump_that_is_cut_off_gives_what_it_has(tmp_path, caplog, compress):
    texts = [random.Random(seed).randbytes(500).hex() for seed in range(300)]
    packed = compress((START + "".join(map(page, texts)) + "</mediawiki>").encode())
    (tmp_path / "dump").write_bytes(packed[: len(packed) * 3 // 4])
    *whole, last = "".join(read_chunks([tmp_path / "dump"])).split()
    assert len(whole) > 150
    assert whole == texts[: len(whole)]
    assert texts[len(whole)].startswith(last)
    assert "cut off" in caplog.text


@pytest.mark.parametrize("declaration", ["", '<?xml version="1.0" encoding="utf-8"?>'])
@pytest.mark.parametrize(
    ("saved", "given"),
    [("utf-16",) * 2, ("utf-16-be",) * 2, ("gb18030",) * 2, ("cp1252",) * 2, ("utf-8", "cp1252")],
)
def test_a_dump_reads_alike_in_any_encoding(tmp_path, declaration, saved, given):
    dump = declaration + START + page("{{Infobox}}A [[café]].") + "</mediawiki>"
    (tmp_path / "dump").write_text(dump, encoding=saved)
    assert "".join(read_chunks([tmp_path / "dump"], encoding=given)) == "A café.\n"


def test_a_dump_gives_its_own_names_for_namespaces(read):
    names = '<namespace key="14">Thể loại</namespace>'
    assert read(names + page("Táo [[thể_loại:Quả|quả]]") + page("chat", "Thể loại:Quả")) == "Táo\n"


def test_a_page_too_broken_to_parse_is_counted(read, caplog):
    assert read(page("<b>" * 100_000) + page("fine<br>" * 600)) == " ".join(["fine"] * 600) + "\n"
    assert "1 page with more unclosed tags or brackets than the limit of 500, at line 2" in caplog.text


def test_damaged_xml_is_refused(read):
    with pytest.raises(UserError, match=r"damaged XML.*line 2"):
        read("<page></title>")


MARKS = [
    *"ab=|[ ",
    "]]",
    "{{",
    "}}",
    "<br>",
    "<li>",
    "</b>",
    "\n* ",
    "&amp;",
    "&#65;",
    "&#x41;",
    "http://a.b",
]
NODES = [
    *("[[%s]]", "[[a|%s]]", "{{a|%s}}", "{{{a|%s}}}", "[http://a.b %s]", "<!--%s-->", "\n==%s==\n"),
    *("<b>%s</b>", "<b a=%s>c</b>", "<Math>%s</math>", "<nowiki>%s</nowiki>"),
]
MARKUP = st.recursive(
    st.sampled_from(MARKS),
    lambda inner: st.builds(str.__mod__, st.sampled_from([*NODES, "%s"]), st.lists(inner).map("".join)),
    max_leaves=12,
)


@settings(max_examples=100)
@given(MARKUP.filter(lambda markup: "[[http" not in markup.replace("\n", "")))
def test_the_tokens_give_what_the_parsers_tree_gives(markup):
    stripped = mwparserfromhell.parse(markup, skip_style_tags=True).strip_code(collapse=False)
    assert prose(markup, set()).split() == stripped.split()


@pytest.fixture
def long_dump(tmp_path, monkeypatch):
    """Its first batch is read in this process, and the others by workers."""
    monkeypatch.setattr("preprocessing.corpus.mediawiki._CHARACTERS_BEFORE_WORKERS", 400_000)
    pages = "".join(
        page(f"[[a|Page]] {number}<!--{'-x' * 10_000}-->" + " word" * 900) for number in range(99)
    )
    (tmp_path / "dump").write_text(START + pages)
    return tmp_path / "dump"


@pytest.mark.parametrize(("memory", "processes"), [(1 << 30, 2), (200 << 20, 0)])
def test_workers_give_the_same_text_and_then_end(long_dump, caplog, memory, processes):
    before = set(psutil.Process().children())
    chunks, started = [], set()
    for chunk in read_chunks([long_dump], resources=Resources(2, memory)):
        chunks.append(chunk)
        started |= set(psutil.Process().children()) - before
    assert caplog.text.count("cut off") == 1
    assert "".join(chunks) == "".join(read_chunks([long_dump]))
    assert len(started) == processes
    assert not any(process.is_running() for process in started)


def test_a_workers_error_and_its_death_reach_the_caller():
    with Workers(1) as workers:
        with pytest.raises(ValueError, match="invalid literal"):
            workers.submit(int, "x").result()
        with pytest.raises(UserError, match="status 9"):
            workers.submit(os._exit, 9).result()


def test_a_worker_ends_when_its_parent_is_killed(tmp_path):
    (tmp_path / "unguarded.py").write_text("""
import os
from preprocessing.corpus.workers import Workers

with Workers(1) as workers:
    print(workers.submit(os.getpid).result(), flush=True)
    input()
""")
    command, pipe = [sys.executable, tmp_path / "unguarded.py"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as parent:
        worker = psutil.Process(int(parent.stdout.readline()))
        parent.kill()
    for _ in range(300):  # A container may have nothing that collects an orphan's status.
        if not psutil.wait_procs([worker], 0.1)[1] or worker.status() == psutil.STATUS_ZOMBIE:
            return
    pytest.fail("The worker is still running.")
