import bz2
import gzip
import lzma
import random
from xml.sax.saxutils import escape

import pytest

from preprocessing.corpus.sources import read_chunks
from preprocessing.errors import UserError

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
    ("markup", "prose"),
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
def test_markup_gives_its_prose(read, markup, prose):
    assert read(page(markup)) == prose + "\n"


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
