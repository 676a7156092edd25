"""Read a grammar's text, in HTK's notation or in JSGF."""

import re

from hmmdigits.base.errors import LimitError
from hmmdigits.base.files import StrPath, read_text
from hmmdigits.language.expression import MAX_SIZE, WordSplitter, WrittenGrammar
from hmmdigits.language.network import WordNetwork

MAX_BYTES = 2**20  # About the text of MAX_SIZE words.

# After any comments: JSGF's header or, where that was left out, its first statement.
_JSGF = re.compile(
    r"(?:\s|//.*|/\*(?s:.*?)\*/)*+(?:(?i:#\s*JSGF)|grammar\s+[\w.-]+\s*;|public\s*<)"
)
_HTK = re.compile(r"\s*(?:[($]|/\*)")


def is_grammar_text(text: str) -> bool:
    """Whether a string begins as a grammar does."""
    return bool(_JSGF.match(text) or _HTK.match(text))


def read_grammar(
    path: StrPath, encoding: str | None = None, split: WordSplitter | None = None
) -> WordNetwork:
    """Read a grammar file."""
    return parse_grammar(read_text(path, encoding, MAX_BYTES), path, split)


def parse_grammar(
    text: str,
    source: StrPath = "grammar",
    split: WordSplitter | None = None,
    max_size: int = MAX_SIZE,
) -> WordNetwork:
    """Build the network of a grammar's text; `source` names it in errors."""
    return written_grammar(text, source).network(split, max_size)


def written_grammar(text: str, source: StrPath) -> WrittenGrammar:
    """Parse a grammar's text."""
    if len(text) > MAX_BYTES:
        problem = f"the grammar is over the limit of {MAX_BYTES:,} characters."
        raise LimitError(problem, "Shorten it with variables.", source)
    # Lark is slow to import, and the named grammars do without it.
    if _JSGF.match(text):
        from hmmdigits.language.jsgf import parse_jsgf as parse
    else:
        from hmmdigits.language.htk_notation import parse_htk_notation as parse
    return parse(text, source)
