import pytest

from hmmdigits.htk.prompts import Prompt, read_prompts
from hmmdigits.htk.script import ScriptLine, read_script


@pytest.mark.parametrize(
    ("text", "line"),
    [
        ("a.mfc  \r\n\r\n", ScriptLine("a.mfc")),
        ("C:\\w\\101.wav\t.\\new\\a.mfc", ScriptLine("C:/w/101.wav", "./new/a.mfc")),
        ("My Files/a 1.wav My Files/a 1.mfc", ScriptLine("My Files/a 1.wav", "My Files/a 1.mfc")),
        ('# made by hand\n"a b" c', ScriptLine("a b", "c")),
        ("u.mfc=all.mfc[10,99]", ScriptLine("all.mfc", None, "u.mfc", (10, 99))),
        ("snr=10/a.wav", ScriptLine("snr=10/a.wav")),
    ],
)
def test_script_lines(text, line, tmp_path):
    (tmp_path / "f").write_bytes(text.encode())
    assert read_script(tmp_path / "f") == [line]


@pytest.mark.parametrize(
    ("start", "name"), [("", None), ("S01 ", "S01"), ("*/s01\t", "s01"), ("1. ", "1")]
)
def test_prompts(start, name, tmp_path):
    (tmp_path / "f").write_text(f"{start}one two\n\n")
    assert read_prompts(tmp_path / "f") == [Prompt(name, ("one", "two"))]
