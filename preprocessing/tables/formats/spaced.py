"""A label, a space and a text on each line, as SST and TREC have them. Only `delimiter` chooses this."""

from preprocessing.tables.options import character
from preprocessing.tables.rows import Grid, Row
from preprocessing.tables.source import Format, Source


def shows(source: Source) -> bool:
    options = source.options
    if character(options.delimiter or "") != " " or source.wanted.use == "corpus":
        return False
    # R parts cells with spaces too, and quotes its texts.
    return not character(options.quote) if options.quote else not source.start.startswith('"')


def read(source: Source) -> Grid:
    label_is_last = source.wanted.labels.label_column == "2" or source.options.text_column == "1"
    cut = str.rsplit if label_is_last else str.split
    rows = (Row(at, cut(line.strip(), None, 1)) for at, line in enumerate(source.lines(), 1))
    keys = ["text", "label"] if label_is_last else ["label", "text"]
    return Grid("a label and a text on each line", rows, None if source.options.header else keys)


FORMAT = Format((), (), shows, read)
