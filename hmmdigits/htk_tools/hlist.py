"""HList: print the headers and the values of feature files and recordings."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hmmdigits.audio.sound import pcm16
from hmmdigits.audio.ticks import TICKS
from hmmdigits.features.htk_kinds import Kind
from hmmdigits.features.htk_reader import read_features, stored_kind
from hmmdigits.htk.front_end import target_kind
from hmmdigits.htk.script import ScriptLine
from hmmdigits.htk_tools.arguments import Arguments, Options, UsageError, tool
from hmmdigits.htk_tools.data_files import FORMAT_OPTION, Sources

_ITEMS = 10  # HTK's default for -i.
MAX_ITEMS = 10_000  # More than the longest frame has.
_WAVEFORM = Kind("WAVEFORM")

_OPTIONS: Options = {
    "-h": ("", "Print the file's header."),
    "-t": ("", "Print the header of what the config turns it into."),
    "-o": ("", "Name each value of a frame."),
    "-s": ("N", "The first frame or sample, from 0."),
    "-e": ("N", "The last one."),
    "-i": ("N", f"Values on a line.  [default: {_ITEMS}]"),
    "-r": ("", "Print only the values, a frame on each line."),
    "-z": ("", "Print no values."),
    **FORMAT_OPTION,
}


class _Listing(NamedTuple):
    values: np.ndarray  # (frames, dimension), or (samples, 1)
    period: float
    kind: Kind
    format: str = "HTK"

    def header(self) -> Iterator[str]:
        count, size = self.values.shape
        width = size * (2 if "C" in self.kind or self.kind == _WAVEFORM else 4)
        yield f"  Sample Bytes:  {width:<8} Sample Kind:   {self.kind}"
        yield f"  Num Comps:     {size:<8} Sample Period: {self.period / 10:.1f} us"
        yield f"  Num Samples:   {count:<8} File Format:   {self.format}"


@tool("HList", "[FILES]...", _OPTIONS)
def program(arguments: Arguments) -> None:
    """Print the headers and the values of feature files or recordings.

    \b
    Example:
      hmmdigits htk HList -h -o -e 4 one.mfc
    """
    if not 1 <= arguments.number("-i", _ITEMS) <= MAX_ITEMS:
        raise UsageError(f"-i takes a number from 1 to {MAX_ITEMS:,}.")
    config = arguments.config()
    kind = target_kind(config)
    sources = Sources(config, kind)

    def show(line: ScriptLine) -> None:
        if sources.holds_features(line):
            stored = read_features(line.source)
            source = _Listing(stored.frames, stored.period, stored_kind(line.source) or stored.kind)
        else:
            audio = sources.audio(line)
            format_name = config.text(
                "SOURCEFORMAT", "WAV" if line.source.lower().endswith(".wav") else "HTK"
            )
            source = _Listing(
                pcm16(audio.samples)[:, None], TICKS / audio.rate, _WAVEFORM, format_name
            )
        target = source._replace(format="HTK")
        if source.kind != _WAVEFORM or kind not in (None, _WAVEFORM):
            features = sources.features(line)
            target = _Listing(features.frames, features.period, features.kind)
        for text in _listing(arguments, line.source, source, target):
            print(text)

    arguments.progress = None  # A bar would be drawn over the listing.
    arguments.for_each(arguments.data(0), show)


def _listing(arguments: Arguments, name: str, source: _Listing, target: _Listing) -> Iterator[str]:
    items, is_audio = int(arguments.number("-i", _ITEMS)), target.kind == _WAVEFORM
    first = int(arguments.number("-s"))
    values = target.values[first : int(arguments.number("-e", len(target.values))) + 1]

    def rule(title: str) -> str:
        dashes = max((items + 1) * (7 if is_audio else 8) - len(title) - 2, 2)
        return f"{'-' * (dashes // 2)} {title} {'-' * (dashes - dashes // 2)}"

    def folded(head: str, cells: Sequence[str]) -> Iterator[str]:
        for at in range(0, len(cells), items):
            yield ("" if at else head).ljust(6) + "".join(cells[at : at + items])

    if "-h" in arguments:
        yield from (rule(f"Source: {name}"), *source.header())
    if "-t" in arguments:
        yield from (rule("Target"), *target.header())
    if "-o" in arguments and not is_audio:
        yield rule("Observation Structure")
        yield from folded("x:", [f"{n:>8}" for n in _names(target.kind, target.values.shape[1])])
    if "-r" in arguments and "-z" not in arguments:
        rows = _rows(values.ravel(), items) if is_audio else values
        yield from ("".join(f"{v:7}" if is_audio else f"{v:e} " for v in row) for row in rows)
    elif "-z" not in arguments:
        yield rule(f"Samples: {first}->{first + len(values) - 1 if '-e' in arguments else -1}")
        for n, row in enumerate(_rows(values.ravel(), items) if is_audio else values):
            if is_audio:
                yield f"{first + n * items:5}: " + "".join(f"{value:7}" for value in row)
            else:
                yield from folded(f"{first + n}:", [f"{value:8.3f}" for value in row])
    if "-r" not in arguments:
        yield rule("END")


def _rows(samples: np.ndarray, items: int) -> Iterator[np.ndarray]:
    return (samples[at : at + items] for at in range(0, len(samples), items))


def _names(kind: Kind, size: int) -> list[str]:
    """What each value of a frame is, in HTK's words."""
    extras = [name for letter, name in (("0", "C0"), ("E", "E")) if letter in kind]
    count = (size + ("N" in kind)) // (1 + kind.deltas) - len(extras)
    names = [f"{kind.base[:4]}-{n + 1}" for n in range(count)] + extras[
        : len(extras) - ("N" in kind)
    ]
    for prefix in ("Del", "Acc", "Tri")[: kind.deltas]:
        names += [f"{prefix}-{n + 1}" for n in range(count)] + [prefix + name for name in extras]
    return names
