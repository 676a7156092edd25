"""Configuration files: lines of `[MODULE:] KEY = VALUE`. Nothing in one is ever run."""

import logging
import math
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from hmmdigits.base.errors import InputError, LimitError, suggest
from hmmdigits.base.files import StrPath, read_text

MAX_BYTES = 2**20  # A real config has under 100 lines.
MAX_INCLUDES = 16  # It also ends a cycle of includes.

# The keys that are acted on, under the modules whose prefix leaves them in force.
_USED = {
    "HPARM": """TARGETKIND TARGETRATE WINDOWSIZE USEHAMMING PREEMCOEF NUMCHANS NUMCEPS CEPLIFTER
        LPCORDER USEPOWER LOFREQ HIFREQ RAWENERGY ENORMALISE ESCALE SILFLOOR ZMEANSOURCE
        DELTAWINDOW ACCWINDOW THIRDWINDOW SAVECOMPRESSED SAVEWITHCRC ADDDITHER SIMPLEDIFFS
        DOUBLEFFT CEPSCALE COMPRESSFACT WARPFREQ CMEANDIR VARSCALEDIR VARSCALEFN MATTRANFN
        USESILDET V1COMPAT""",
    "HPARM HWAVE HCOPY": """SOURCEFORMAT SOURCERATE TARGETFORMAT BYTEORDER STEREOMODE
        NATURALWRITEORDER""",
    "HNET": "ALLOWCXTEXP FORCECXTEXP ALLOWXWRDEXP FORCELEFTBI FORCERIGHTBI",
    "HSHELL": "NONUMESCAPES",
    "HLSTATS": "DISCOUNT",
}
_MODULES = {key: modules.split() for modules, keys in _USED.items() for key in keys.split()}
# Keys for live input and tracing, those that the files themselves answer, and those that are acted
# on whatever their module.
_HARMLESS = """SOURCEKIND NATURALREADORDER TRACE SOURCELABEL TARGETLABEL HEADERSIZE NSAMPLES
    MEASURESIL OUTSILWARN SPEECHTHRESH SILENERGY SILMEAN SILSTD SELFCALSILDET SPCSEQCOUNT
    SPCGLCHCOUNT SILSEQCOUNT SILGLCHCOUNT SILMARGIN AUDIOSIG LINEIN LINEOUT MICIN PHONESOUT
    SPEAKEROUT WARPLCUTOFF WARPUCUTOFF CMEANMASK VARSCALEMASK VQTABLE CFWORDBOUNDARY FACTORLM
    FORCEOUT SAVEBINARY KEEPDISTINCT CHKHMMDEFS ALLOWOTHERHMMS BINARYACCFORMAT ABORTONERR
    EXTENDFILENAMES QUOTECHAR STRIPTRIPHONES TRANSALT TRANSLEV LABELSQUOTE RAWMITFORMAT
    TREEMERGE USELEAFSTATS MAXTRYOPEN PRINTCONFIG STARTWORD ENDWORD SAVEGLOBOPTS
    MINFORPROB""".split()  # noqa: SIM905

_SETTING = re.compile(
    r"""(?:(\w++)\s*+:\s*+)?(\w++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^#]*+))\s*+;?\s*+(?:#.*)?"""
)
_INCLUDE = re.compile(r'#include\s+"([^"]+)"')
_TRUTH = {"T": True, "TRUE": True, "F": False, "FALSE": False}

_log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Setting:
    """A value as written, and where."""

    value: str
    path: StrPath | None = None
    line: int | None = None
    module: str | None = None


class Config(dict[str, Setting]):
    """Settings by key, in capitals. An error about a value names its file and line."""

    def text(self, key: str, default: str = "") -> str:
        """A value in capitals."""
        return self[key].value.upper() if key in self else default

    def flag(self, key: str, default: bool = False) -> bool:
        """A value that is T or F."""
        if key in self and self.text(key) not in _TRUTH:
            raise self.fault(key, "is neither true nor false.", "Write T or F.")
        return _TRUTH.get(self.text(key), default)

    def number(self, key: str, default: float) -> float:
        """A value that is a number."""
        try:
            value = float(self[key].value) if key in self else default
        except ValueError:
            value = math.nan
        if not abs(value) < 1e15:  # It keeps out NaN and infinity.
            raise self.fault(key, "is not a number.", "Write one such as 26 or 0.97.")
        return value

    def count(self, key: str, default: int) -> int:
        """A value that is a whole number."""
        value = self.number(key, default)
        if value != int(value):
            raise self.fault(key, "is not a whole number.", "Correct it.")
        return int(value)

    def byte_order(self, key: str) -> str:
        """The byte order, as `struct` writes it, that a key such as NATURALREADORDER gives."""
        return "<" if self.flag(key) else ">"

    def fault(self, key: str, problem: str, remedy: str = "") -> InputError:
        """An error about one setting."""
        setting = self[key]
        return InputError(
            f"{key} = {setting.value[:60]} {problem}", remedy, setting.path, setting.line
        )


def read_config(paths: Iterable[StrPath], encoding: str | None = None) -> Config:
    """Read configs. Later settings win, as do those with a module's prefix."""
    config = Config()
    included: list[Path] = []
    for path in paths:
        _read_into(config, path, encoding, included)
    return config


def _read_into(config: Config, path: StrPath, encoding: str | None, included: list[Path]) -> None:
    lines = read_text(path, encoding, MAX_BYTES).split("\n")
    for number, line in enumerate(map(str.strip, lines), 1):
        if include := _INCLUDE.match(line):
            included.append(Path(path).parent / include[1])
            if len(included) > MAX_INCLUDES:
                problem = f"there are more than {MAX_INCLUDES} includes."
                raise LimitError(problem, "Does a file include itself?", path, number)
            _read_into(config, included[-1], encoding, included)
        elif match := _SETTING.fullmatch(line):
            module, key = (match[1] or "").upper(), match[2].upper()
            value = match[3] or match[4] or (match[5] or "").rstrip("; \t\xa0")
            _set(config, key, Setting(value, path, number, module or None))
        elif line and not line.startswith("#"):
            remedy = "Write KEY = VALUE, or start a comment with #."
            raise InputError(f"{line[:60]!r} is not a setting.", remedy, path, number)


def _set(config: Config, key: str, setting: Setting) -> None:
    def ignore(why: str) -> None:
        _log.warning("%s:%s: %s %s", setting.path, setting.line, key, why.rstrip())

    if key.startswith("H") and key.endswith("FILTER"):
        ignore("is a shell command, which is never run. Files are read as they are.")
    elif key not in _MODULES and key not in _HARMLESS:
        ignore(f"is not a known key, and is ignored. {suggest(key, [*_MODULES, *_HARMLESS])}")
    elif setting.module and setting.module not in _MODULES.get(key, [setting.module]):
        ignore(f"is not a key of {setting.module}, and is ignored.")
    elif setting.module or key not in config or not config[key].module:
        config[key] = setting


def format_config(values: Mapping[str, object]) -> str:
    """The text of a config."""

    def written(value: object) -> str:
        if isinstance(value, bool):
            return "T" if value else "F"
        return f"{value:.12g}" if isinstance(value, float) else str(value)

    return "".join(f"{key} = {written(value)}\n" for key, value in values.items())
