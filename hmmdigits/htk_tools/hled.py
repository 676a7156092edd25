"""HLEd: edit label files with a script."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby, pairwise

from hmmdigits.base.errors import suggest
from hmmdigits.base.messages import some
from hmmdigits.htk.error_numbers import htk_error, numbered
from hmmdigits.htk.labels import Label, Labelling, format_labels, names
from hmmdigits.htk.line_script import LineCommand, read_line_script
from hmmdigits.htk.mlf import MlfEntry, format_mlf
from hmmdigits.htk.model_list import format_model_list, split_triphone
from hmmdigits.htk_tools.arguments import Arguments, Options, tool
from hmmdigits.htk_tools.name_edits import Change, in_contexts, runs
from hmmdigits.htk_tools.transcriptions import MLF_OPTION, given_entries, renamed
from hmmdigits.language.lexicon import Lexicon, read_lexicon

_OPTIONS: Options = {
    "-d": ("DICTIONARY", "The pronunciations for EX."),
    "-i": ("MLF", "Write the labels to one MLF."),
    "-l": ("FOLDER", "The folder of the output; '*' for any, in an MLF."),
    "-X": ("EXTENSION", "The extension of the output.  [default: lab]"),
    "-n": ("FILE", "Write a list of the labels that come out."),
    "-b": ("", "Leave out the times."),
    "-m": ("", "Strip triphone contexts first."),
    **MLF_OPTION,
}
FORMS = {
    "EX": "",
    "IS": "FIRST LAST",
    "DE": "LABEL...",
    "RE": "NEW OLD...",
    "ME": "NEW OLD...",
    "CH": "NEW LEFT OLD RIGHT",
    "DC": "CONTEXT LABEL...",
    "SB": "LABEL",
    "IT": "",
    "WB": "LABEL",
    "NB": "LABEL",
    "LC": "[FIRST]",
    "RC": "[LAST]",
    "TC": "[FIRST] [LAST]",
    "SO": "",
    "FG": "LABEL",
}
# The commands as the first versions of HTK wrote them, and as its own demo still does.
_OLD_NAMES = {name[0]: name for name in ("EX", "DE", "RE", "ME", "CH", "WB", "LC", "TC", "SO")}
_OLD_NAMES |= {"X": "DC", "B": "SB", "Z": "IT", "V": "NB", "G": "RC", "I": "FG"}
_SHORTEST_GAP = 50_000  # Ticks; FG fills only a longer one, as in HTK.


@tool("HLEd", "SCRIPT [LABELS]...", _OPTIONS)
def program(arguments: Arguments) -> None:
    """Edit label files or MLFs.

    The script's commands are EX IS DE RE ME CH DC SB IT WB NB LC RC TC SO FG.

    \b
    Example:
      hmmdigits htk HLEd -l '*' -d dict -i phones.mlf mkphones.led words.mlf
    """
    config, encoding = arguments.config(), arguments.encoding
    script = read_line_script(arguments.files[0], FORMS, 1230, encoding, _OLD_NAMES)
    with numbered(8050):
        lexicon = read_lexicon(path, encoding) if (path := arguments.text("-d")) else None
    editor, edited = LabelEditor(script, lexicon), []
    folder = arguments.output_folder
    for entry in given_entries(arguments, config):
        rows = entry.alternatives
        if "-m" in arguments:
            rows = tuple(_renamed(own, map(_phone, names(own))) for own in rows)
        rows = tuple(_shown(editor.edit(own, entry), "-b" in arguments) for own in rows)
        edited.append(MlfEntry(renamed(entry.name, folder, arguments.text("-X") or "lab"), rows))
    editor.check_words(path)
    sources = [line.source for line in arguments.data(1)]
    for file in filter(None, [path, arguments.files[0], *arguments.each("-I"), *sources]):
        arguments.respelling.learn(file)
    if mlf := arguments.text("-i"):
        arguments.write(mlf, format_mlf(edited))
    for entry in () if mlf else edited:
        arguments.write(entry.pattern, format_labels(entry.alternatives))
    if listing := arguments.text("-n"):
        used = {x.name: x.name for entry in edited for own in entry.alternatives for x in own}
        arguments.write(listing, format_model_list(used))


def _phone(name: str) -> str:
    return split_triphone(name)[1]


def _renamed(labels: Labelling, new: Iterator[str] | Sequence[str]) -> Labelling:
    return tuple(x if x.name == n else replace(x, name=n) for x, n in zip(labels, new, strict=True))


def _shown(labels: Labelling, timeless: bool) -> Labelling:
    """As in HTK, all the labels have a score if one has."""
    if any(label.score for label in labels):
        labels = tuple(replace(label, score=label.score or 0.0) for label in labels)
    return tuple(replace(x, start=None, end=None) for x in labels) if timeless else labels


def _filled(labels: Labelling, name: str) -> Iterator[Label]:
    yield labels[0]
    for before, after in pairwise(labels):
        if before.end is not None and (after.start or 0) - before.end > _SHORTEST_GAP:
            yield Label(name, before.end, after.start)
        yield after


class LabelEditor:
    """Applies a script. WB, NB, SB, DC and IT hold for the whole of it, wherever they stand."""

    def __init__(self, script: Sequence[LineCommand], lexicon: Lexicon | None) -> None:
        self._lexicon = lexicon
        self._unknown: dict[str, MlfEntry] = {}
        self._declared = {
            name: [value for command in script if command.name == name for value in command.values]
            for name in ("WB", "NB", "SB")
        }
        self._plain = _phone if any(command.name == "IT" for command in script) else str
        # Neighbouring CH commands all see the labels as they were before the first of them.
        self._steps: list[LineCommand | list[Change]] = []
        for is_change, group in groupby(script, lambda command: command.name == "CH"):
            run = list(group)
            self._steps += [[Change.of(c, script, 1230) for c in run]] if is_change else run

    def edit(self, labels: Labelling, entry: MlfEntry) -> Labelling:
        """One of an entry's rows of labels, edited."""
        for step in self._steps:
            if labels and isinstance(step, list):
                labels = self._changed(labels, step)
            elif labels and isinstance(step, LineCommand):
                labels = self._edited(labels, step, entry)
        return labels

    def check_words(self, dictionary: str | None) -> None:
        """Fail if EX has met words that the dictionary lacks, and name them all."""
        for word, entry in self._unknown.items():
            problem = f"{dictionary} lacks {some(list(map(repr, self._unknown)))}."
            remedy = suggest(word, self._lexicon or ()) or "Add their pronunciations."
            line = entry.line_of(word) if word in entry.words else entry.line
            raise htk_error(1232, problem, remedy, entry.path, line)

    def _edited(self, labels: Labelling, command: LineCommand, entry: MlfEntry) -> Labelling:
        values = command.values
        match command.name:
            case "EX":
                return tuple(part for label in labels for part in self._expanded(label, entry))
            case "IS":
                start, end = labels[0].start, labels[-1].end
                return Label(values[0], start, start), *labels, Label(values[1], end, end)
            case "DE":
                return tuple(label for label in labels if label.name not in values)
            case "RE":
                return _renamed(
                    labels, [values[0] if n in values[1:] else n for n in names(labels)]
                )
            case "ME":
                last = len(values) - 2
                return tuple(
                    replace(labels[at], name=values[0], end=labels[at + last].end)
                    if found
                    else labels[at]
                    for at, found in runs(names(labels), values[1:])
                )
            case "FG":
                return tuple(_filled(labels, values[0]))
            case "SO":
                return tuple(sorted(labels, key=lambda label: label.start or 0))
            case "LC" | "RC" | "TC":
                new = in_contexts(
                    names(labels), command, self._declared["WB"], self._declared["NB"]
                )
                if not values:  # With no name to stand beyond them, the ends stay as they are.
                    new[0], new[-1] = labels[0].name, labels[-1].name
                return _renamed(labels, new)
        return labels

    def _expanded(self, label: Label, entry: MlfEntry) -> Iterator[Label]:
        """A word's phones, which share its time evenly."""
        if self._lexicon is None:
            phones = tuple(filter(None, label.name.split("_")))
        elif label.name in self._lexicon:
            phones = self._lexicon[label.name][0].phones
        else:
            self._unknown.setdefault(label.name, entry)
            return
        start, end, count = label.start, label.end, len(phones)
        times = [
            None
            if start is None or end is None
            else round(start + (end - start) * n / (count or 1))
            for n in range(count + 1)
        ]
        for n, (phone, span) in enumerate(zip(phones, pairwise(times), strict=True)):
            yield Label(phone, *span) if n else Label(phone, *span, label.score, label.more)

    def _changed(self, labels: Labelling, changes: Sequence[Change]) -> Labelling:
        edge = next(reversed(self._declared["SB"]), None)
        padded = [edge, *map(self._plain, names(labels)), edge]
        new = [
            next(
                (c.new for c in changes if c.fits(padded[n], padded[n + 1] or "", padded[n + 2])),
                x.name,
            )
            for n, x in enumerate(labels)
        ]
        return _renamed(labels, new)
