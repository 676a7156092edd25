import subprocess
import sys

from click.testing import CliRunner

from hmmdigits.cli.grammar import command
from hmmdigits.language.shipped import digit_words


def test_samples_and_drawing(tmp_path):
    svg = tmp_path / "pin.svg"
    arguments = ["pin4", "--language", "hi", "--samples", "3", "--svg", str(svg)]
    result = CliRunner().invoke(command, arguments)
    sentences = [line.split() for line in result.stdout.splitlines()]
    assert [len(words) for words in sentences] == [4, 4, 4]
    assert {word for words in sentences for word in words} <= set(digit_words("hi"))
    assert "10 words" in result.stderr
    assert "शून्य" in svg.read_text(encoding="utf-8")


def test_a_bad_grammar_gets_one_line(tmp_path):
    (tmp_path / "bad.gram").write_text("$d = one | two\n( $d )\n")
    line = [sys.executable, "-m", "hmmdigits", "grammar", str(tmp_path / "bad.gram")]
    result = subprocess.run(line, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.endswith("1:15: the definition of $d does not end with ';'. Add one.\n")
    assert result.stderr.count("\n") == 1
