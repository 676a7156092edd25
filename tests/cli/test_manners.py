"""What every command owes its user: an example, progress, a quiet end and clear refusals."""

import os
import shutil
import signal
import subprocess
import sys
import zipfile
from pathlib import Path

import click
import pytest

from hmmdigits.cli.main import cli


def walk(command=cli, path=()):
    yield path, command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from walk(command.get_command(context, name), (*path, name))


def test_every_help_has_an_example_of_its_own_command(run):
    paths = [path for path, _ in walk()]
    assert {("train",), ("pin", "set"), ("htk", "HVite")} < set(paths)
    for path in paths:
        done = run(*path, "--help")
        example = done.stdout.partition("Example:")[2].partition("Options:")[0]
        assert done.returncode == 0
        assert " ".join(["hmmdigits", *path]) in example, path


def test_every_option_is_explained():
    options = ((path, p) for path, c in walk() for p in c.params if isinstance(p, click.Option))
    assert [(path, option.name) for path, option in options if not option.help] == []


@pytest.fixture
def home(speech, model_file, tmp_path, monkeypatch):
    """A working folder with a model, a recording, one person's manifest and some other files."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HMMDIGITS_STORE", "speakers.db")
    shutil.copy(model_file, "d.model")
    shutil.copy(speech[0].path, "a.wav")
    speech.only(speech.speakers[:1]).save("one.tsv")
    Path("notes.txt").write_text("hello there")
    with zipfile.ZipFile("corpus.xlsx", "w") as sheet:
        sheet.writestr("xl/workbook.xml", "<workbook/>")
    Path("takes").mkdir()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("decode d.model a.wav", "d.model: this is a model"),
        ("evaluate d.model one.tsv", "d.model: this is a model"),
        ("check d.model", "d.model: this is a model"),
        ("score d.model one.tsv", "d.model: this is a model"),
        ("train digits.zip -o x.model", "Unpack it"),
        ("decode -m takes a.wav", "takes: this is a folder"),
        ("info -m digits", "digits: there is no such model"),
        ("decode notes.txt", "notes.txt: it was read as a list"),
        ("train one.tsv -o one.tsv", "one.tsv: it is there already"),
        ("train one.tsv -o corpus.xlsx", "corpus.xlsx: it is there already"),
        ("features a.wav -o one.tsv", "one.tsv: it is there already"),
        ("features a.wav -o notes.txt", "notes.txt: it is there already"),
        ("adapt -m d.model one.tsv -o a.wav", "a.wav: it is there already"),
        ("evaluate -m d.model one.tsv --report one.tsv", "one.tsv: it is there already"),
        ("grammar pin4 --svg notes.txt", "notes.txt: it is there already"),
        ("evaluate -m d.model one.tsv --noise a.wav --snr nan", "not a usable SNR"),
        ("speakers enrol a.wav one.tsv", "Give the person's name first"),
    ],
)
def test_a_slip_gets_one_message_and_changes_nothing(run, home, line, message):
    before = {path: path.read_bytes() for path in Path().glob("*.*")}
    done = run(*line.split())
    assert (done.returncode, done.stdout, done.stderr.count("Error: ")) == (1, "", 1)
    assert message in done.stderr
    assert {path: path.read_bytes() for path in Path().glob("*.*")} == before


@pytest.mark.parametrize(
    "line", ["features a.wav -o new/f/x.csv", "grammar pin4 --svg new/f/x.svg"]
)
def test_folders_are_made_and_an_earlier_output_is_replaced(run, home, line):
    assert [run(*line.split()).returncode for _ in "12"] == [0, 0]
    assert len(list(Path("new/f").iterdir())) == 1


def test_an_earlier_model_is_replaced_whatever_its_name(run, home):
    shutil.copy("d.model", "mine")
    assert run("adapt", "-m", "mine", "one.tsv", "-o", "mine").returncode == 0
    assert "Adapted to" in run("info", "mine").stdout


@pytest.mark.parametrize(
    ("line", "caption"),
    [
        ("adapt -m d.model one.tsv -o own.model", "aligning"),
        ("align -m d.model one.tsv", "aligning"),
        ("decode -m d.model one.tsv", "decoding"),
        ("evaluate -m d.model one.tsv --json", "decoding"),
    ],
)
def test_progress_shows_only_on_a_terminal(run, home, monkeypatch, line, caption):
    monkeypatch.setattr("hmmdigits.cli.output.PATIENCE", 1e-9)
    monkeypatch.setenv("TERM", "xterm")
    piped = run(*line.split())
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    watched = run(*line.split())
    assert (caption in piped.stderr, "\x1b" in piped.stderr) == (False, False)
    assert (caption in watched.stderr, watched.stdout) == (True, piped.stdout)


@pytest.mark.skipif(os.name != "posix", reason="sends a signal")
def test_ctrl_c_leaves_no_traceback_and_no_model(speech, tmp_path):
    corpus = speech[0].path.parent.parent
    line = [sys.executable, "-m", "hmmdigits", "train", corpus, "-o", tmp_path / "x.model"]
    with subprocess.Popen(
        line,
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as job:
        next(message for message in job.stderr if "minutes of audio" in message)
        job.send_signal(signal.SIGINT)
        rest = job.stderr.read()
    assert (job.returncode, "Traceback" in rest, list(tmp_path.iterdir())) == (1, False, [])


@pytest.mark.parametrize(
    ("line", "unneeded"),
    [
        ("score a.mlf a.mlf", "numpy"),
        ("htk HResults -I a.mlf -X lab words a.mlf", "numpy"),
        ("speakers list", "hmmdigits.acoustic"),
        ("decode one.wav", "llvmlite"),
    ],
)
def test_a_small_job_does_not_wait_for_what_it_does_not_need(line, unneeded, speech, home):
    Path("a.mlf").write_text('#!MLF!#\n"*/a.lab"\none\n.\n')
    Path("words").write_text("one\n")
    shutil.copy(speech[0].path, "one.wav")
    program = [sys.executable, "-X", "importtime", "-m", "hmmdigits", *line.split()]
    imports = subprocess.run(program, capture_output=True, text=True, check=True).stderr.split()
    assert "click" in imports
    assert unneeded not in imports
