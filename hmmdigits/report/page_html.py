"""Small pieces of HTML. Users' text enters a page only through `text`."""

from collections.abc import Iterable, Sequence
from html import escape


def text(value: str) -> str:
    """Escaped, and isolated so that right-to-left words do not reorder their neighbours."""
    return f"<bdi>{escape(value.encode(errors='replace').decode())}</bdi>"


def card(title: str, note: str, body: str) -> str:
    """A titled section. The arguments are HTML."""
    return f'<section class="card"><h2>{title}</h2><p class="note">{note}</p>{body}</section>'


def scrolling(body: str) -> str:
    """Lets something too wide for the screen scroll by itself, by keyboard too."""
    return f'<div class="scroll" tabindex="0">{body}</div>'


def table(header: Sequence[str], rows: Iterable[Sequence[str]], kind: str = "") -> str:
    """A table of HTML cells, of which each row's first is its heading."""
    head = "".join(f'<th scope="col">{cell}</th>' for cell in header)
    body = "".join(
        f'<tr><th scope="row">{name}</th>{"".join(f"<td>{cell}</td>" for cell in cells)}</tr>'
        for name, *cells in rows
    )
    return scrolling(f'<table class="{kind}"><thead><tr>{head}</tr></thead>{body}</table>')
