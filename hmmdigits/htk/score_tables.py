"""The layout of HResults' report. Unlike HTK's, it never cuts a label short."""

from collections import Counter
from collections.abc import Mapping, Sequence

from hmmdigits.scoring.alignment import Pair
from hmmdigits.scoring.counts import Counts

_RULE = "-" * 61  # As wide as the boxed table of HResults.


def _width(text: str) -> int:
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def _left(text: str, width: int) -> str:
    return text + " " * (width - _width(text))


def _right(text: str, width: int) -> str:
    return " " * (width - _width(text)) + text


def rule(title: str = "", fill: str = "-", wide: bool = False) -> str:
    """A line across the report. One with results by speaker is `wide`."""
    width, title = 78 if wide else 67, f" {title} " if title else ""
    return (fill * ((width - len(title) - 1) // 2) + title).ljust(width, fill) + "\n"


def banner(date: str, references: Sequence[str], hypotheses: Sequence[str], wide: bool) -> str:
    """What was scored, and when."""
    lines = [f"  Date: {date}"]
    for name, paths in (("Ref", references), ("Rec", hypotheses)):
        lines += [f"  {name if n == 0 else '':3} : {path}" for n, path in enumerate(paths or [""])]
    return rule("HTK Results Analysis", "=", wide) + "".join(f"{line}\n" for line in lines)


def _rates(c: Counts) -> str:
    errors = f"D={c.deletions:3}, S={c.substitutions:3}, I={c.insertions:3}"
    return f"{c.correct:6.2f}({c.accuracy:6.2f})  [H={c.hits:4}, {errors}"


def file_line(name: str, counts: Counts) -> str:
    """One file's figures (-f)."""
    return f"{name}:  {_rates(counts)}, N={counts.total:3}]\n"


def aligned(reference: str, hypothesis: str, pairs: Sequence[Pair]) -> str:
    """One file's labels, one above the other (-t)."""
    widths = [max(_width(label or "") for label in pair) + 1 for pair in pairs]
    said, heard = (
        "".join(_left(pair[side] or "", width) for pair, width in zip(pairs, widths, strict=True))
        for side in (0, 1)
    )
    return f"Aligned transcription: {reference} vs {hypothesis}\n LAB: {said}\n REC: {heard}\n"


def speaker_results(speakers: Mapping[str, Sequence[Counts]]) -> str:
    """Each speaker's figures, from those of their sentences (-k)."""
    text = rule("Speaker Results", wide=True)
    text += "spkr: %Corr( %Acc )  [ Hits, Dels, Subs, Ins, #Words] %S.Corr [ #Sent ]\n"
    text += rule(wide=True)
    for name, parts in speakers.items():
        words, sentences = sum(parts, Counts()), Counts.of_sentences(parts)
        text += f"{name}: {_rates(words)}, N={words.total:4}] "
        text += f"{sentences.correct:6.2f} [N={sentences.total:3}]\n"
    return text


def overall(parts: Sequence[Counts], wide: bool) -> str:
    """The SENT and WORD lines."""
    w, s = sum(parts, Counts()), Counts.of_sentences(parts)
    return (
        rule("Overall Results", wide=wide)
        + f"SENT: %Correct={s.correct:.2f} [H={s.hits}, S={s.substitutions}, N={s.total}]\n"
        + f"WORD: %Corr={w.correct:.2f}, Acc={w.accuracy:.2f} [H={w.hits}, D={w.deletions}, "
        + f"S={w.substitutions}, I={w.insertions}, N={w.total}]\n"
    )


def _boxed(*lines: str) -> str:
    return "".join(f"    |{_left(line, len(_RULE))}|\n" for line in lines)


def _shares(c: Counts) -> str:
    counts = (c.hits, c.substitutions, c.deletions, c.insertions, c.errors)
    return "".join(f"{100 * count / max(c.total, 1):6.2f} " for count in counts)


def nist_banner(
    date: str, references: Sequence[str], hypotheses: Sequence[str], files: bool
) -> str:
    """The top of the box that -h prints; with `files`, the heads for `nist_file_line` too."""
    lines = [f" HTK Results Analysis at {date}"]
    for name, paths in (("Ref", references), ("Rec", hypotheses)):
        lines += [f" {name if n == 0 else '':3}: {path}" for n, path in enumerate(paths or [""])]
    heads = [_RULE, "      FILE       |  Corr    Sub    Del    Ins    Err"]
    return f"    ,{_RULE}.\n" + _boxed(*lines, *heads * files)


def nist_file_line(name: str, counts: Counts) -> str:
    """One file's figures (-h -f)."""
    return _boxed(_RULE, f" {_right(name, 15)} | {_shares(counts)}")


def nist_totals(parts: Sequence[Counts], speakers: Mapping[str, Sequence[Counts]] | None) -> str:
    """The rest of the box."""

    def row(name: str, own: Sequence[Counts]) -> str:
        rates = f"{_shares(sum(own, Counts()))}{Counts.of_sentences(own).error_rate:6.2f}"
        return f" {_right(name, 7)} | {len(own):4}  | {rates}"

    heads, double = "# Snt |  Corr    Sub    Del    Ins    Err  S. Err", "=" * len(_RULE)
    if speakers is None:
        lines = [double, f"           {heads}", _RULE]
    else:
        rows = (line for speaker in speakers.items() for line in (_RULE, row(*speaker)))
        lines = [_RULE, f"    SPKR | {heads}", *rows, double]
    return _boxed(*lines, row("Sum/Avg", parts)) + f"    `{_RULE}'\n"


def confusion_matrix(confusions: Counter[Pair], order: Sequence[str], wide: bool) -> str:
    """What each label was heard as (-p), for those of `order` that occur."""
    said, heard = ({pair[side] for pair in confusions} for side in (0, 1))
    rows, columns = ([label for label in order if label in used] for used in (said, heard))
    total = sum(count for (label, _), count in confusions.items() if label is not None)
    margin = max([4, *map(_width, rows)])
    if all(map(str.isascii, columns)):  # Heads run downwards, a letter a line.
        width, height = 4, max([1, *map(len, columns), *(min(len(label), 5) for label in order)])
        heads = ["".join(f"  {label[n : n + 1]:2}" for label in columns) for n in range(height)]
    else:
        width = max(map(_width, columns)) + 3
        heads = ["".join(_right(label, width - 1) + " " for label in columns)]
    lines = [" " * (margin + 1) + head for head in heads]
    lines[-1] += " Del [ %c / %e]"
    for label in rows:
        counts = [confusions[label, other] for other in columns]
        cells = "".join((f"{n} " if n < 100 else f" {n}").rjust(width) for n in counts)
        line = f"{_right(label, margin)} {cells} {confusions[label, None]:3}"
        if wrong := sum(counts) - confusions[label, label]:
            line += f" [{100 - 100 * wrong / sum(counts):4.1f}/{100 * wrong / total:3.1f}]"
        lines.append(line)
    inserted = "".join(f" {confusions[None, label]:{width - 1}}" for label in columns)
    lines.append("Ins".ljust(margin) + inserted)
    return rule("Confusion Matrix", wide=wide) + "".join(f"{line}\n" for line in lines)
