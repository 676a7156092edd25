from collections import Counter

from rich.cells import cell_len

from hmmdigits.report.tables import print_confusions, print_counts
from hmmdigits.scoring.counts import Counts


def test_names_stay_text(capsys):
    print_counts([("[bold]x[/]:smile:\x1b[2J", Counts(3, 1, 0, 1))], "[red]")
    out = capsys.readouterr().out
    assert "[red]" in out
    assert r"[bold]x[/]:smile:\x1b[2J" in out
    assert out.split()[-7:] == ["3", "1", "0", "1", "4", "75.00", "50.00"]


def test_a_wide_devanagari_matrix_is_whole_and_in_line(capsys):
    words = [f"{word}{n}" for word in ("शून्य", "पाँच", "एक") for n in range(10)]
    print_confusions(Counter({(word, word): 7 for word in words}))
    lines = capsys.readouterr().out.strip().split("\n")[1:]
    assert lines[0].split()[:-1] == sorted(words) == [line.split()[0] for line in lines[2:]]
    assert len({cell_len(line) for line in lines}) == 1
