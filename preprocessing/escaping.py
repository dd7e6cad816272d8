"""Users' text stays text wherever it goes: one function for each destination."""

import re

# Control codes, line separators, marks that reorder a line, and surrogates, which UTF-8 cannot hold.
_OBEYED = re.compile(r"[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")
_FORMULA = re.compile(r"[\t\r\n]|\s*[-=+@＝＋－＠]")
_NEGATIVE_NUMBER = re.compile(r"-[0-9]+(\.[0-9]+)?")


def for_terminal(text: str) -> str:
    """One line, in which all that a terminal would obey is spelled out, as in `\\x1b`."""
    return _OBEYED.sub(lambda found: ascii(found[0])[1:-1], text)


def for_json_lines(line: str) -> str:
    """The same JSON, safe in a terminal and for readers that end a line at U+0085 or U+2028."""
    return _OBEYED.sub(lambda found: f"\\u{ord(found[0]):04x}", line)


def for_spreadsheet(cell: str) -> str:
    """A leading apostrophe tells a spreadsheet that the cell is text and no formula."""
    return f"'{cell}" if _FORMULA.match(cell) and not _NEGATIVE_NUMBER.fullmatch(cell) else cell


def for_markdown(text: str) -> str:
    """TensorBoard renders Markdown and HTML, so ASCII punctuation goes as character references."""
    line = for_terminal(" ".join(text.split()))
    return re.sub(r"[!-/:-@\[-`{-~]", lambda mark: f"&#{ord(mark[0])};", line)


def for_word_list(word: str) -> str:
    """A word that can be seen, and that takes one cell of one line."""
    seen = word.replace("\u200c", "").replace("\u200d", "")  # Joiners belong to emoji and to Persian words.
    if seen.isprintable() and seen.strip():
        return word
    return ascii(word) if word.isspace() else repr(word)[1:-1]
