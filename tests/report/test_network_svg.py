from itertools import combinations
from xml.etree import ElementTree

import pytest

from hmmdigits.language.grammar import parse_grammar
from hmmdigits.language.network import linear, loop, tidy
from hmmdigits.report.network_svg import network_svg


def elements(network, tag):
    return ElementTree.fromstring(network_svg(network)).findall(f"{{*}}{tag}")


def test_words_stay_text():
    texts = elements(linear(["<script>", "a&b", "एक", "\x01"]), "text")
    assert [text.text for text in texts] == ["<script>", "a&b", "एक", "�"]


def test_every_word_is_drawn_in_a_box_that_overlaps_no_other():
    network = parse_grammar("( a < [ b ] c { d e | f } > [ g | h i ] < j > )")
    assert sorted(text.text for text in elements(network, "text")) == list("abcdefghij")
    keys = ("x", "y", "width", "height")
    boxes = [[float(box.get(key)) for key in keys] for box in elements(network, "rect")[1:]]
    for (x0, y0, w0, h0), (x1, y1, w1, h1) in combinations(boxes, 2):
        assert x0 + w0 < x1 or x1 + w1 < x0 or y0 + h0 < y1 or y1 + h1 < y0


WORDS = [f"w{n}" for n in range(1000)]
BIGRAM = [(a, b, 0.0) for a in range(100) for b in range(100) if a != b]


@pytest.mark.parametrize(
    ("network", "note"),
    [
        (loop(WORDS), "… 990 more"),
        (linear(WORDS), "852 more nodes are not drawn."),
        (tidy(WORDS[:100], BIGRAM, 0, 99), "more nodes are not drawn."),
    ],
)
def test_a_large_network_is_abridged_and_says_so(network, note):
    assert len(network_svg(network)) < 100_000
    assert elements(network, "text")[-1].text.endswith(note)
