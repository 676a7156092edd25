"""Where HTK's programs find models, and where they put them back: -H, -d, -x, -M, -o and -B."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from hmmdigits.base.errors import suggest
from hmmdigits.base.files import StrPath, check_writable
from hmmdigits.htk.config import Config
from hmmdigits.htk.error_numbers import htk_error, numbered
from hmmdigits.htk.model_list import read_model_list
from hmmdigits.htk.model_set import Hmm, Macro, ModelPart, ModelSet, htk_order, inner_parts
from hmmdigits.htk.model_writer import ModelWriter
from hmmdigits.htk.models import ModelReader
from hmmdigits.htk_tools.arguments import Arguments, Options

MODEL_OPTIONS: Options = {
    "-H": ("FILE", "Read models or macros."),
    "-M": ("FOLDER", "Write the models here.  [default: over those that were read]"),
    "-B": ("", "Write them in binary."),
}
LIST_OPTIONS: Options = MODEL_OPTIONS | {
    "-d": ("FOLDER", "Look for models here, one a file."),
    "-x": ("EXTENSION", "The extension of those files."),
    "-o": ("EXTENSION", "The extension of the files that are written."),
}

_NEW_FILE = Path("newMacros")  # HTK's name for a file of macros that have no other home.
_LEVELS = {"m": 1, "s": 2, "h": 3}  # A macro is written after those that it may use.
_LONGEST_NAME = 80  # A longer name in a list is not tried as a file's.


def load_models(
    files: Iterable[StrPath],
    model_list: StrPath | None,
    folder: StrPath | None = None,
    extension: str | None = None,
    encoding: str | None = None,
) -> ModelSet:
    """Read files in order. Listed models that none defines are looked for in the folder."""
    reader = ModelReader(encoding)
    with numbered(7060):
        physical = read_model_list(model_list, encoding) if model_list else {}
    with numbered(7050):
        for path in files:
            reader.read(path)
        for name in dict.fromkeys(physical.values()):
            path = Path(folder or "", name + (f".{extension}" if extension else ""))
            is_plain = name.isprintable() and len(name) < _LONGEST_NAME
            if name not in reader.hmms and is_plain and path.is_file():
                reader.read(path, name)
            if name not in reader.hmms:
                remedy = suggest(name, reader.hmms) or "Give the file that defines it."
                problem = f"the listed model {name!r} is not defined."
                raise htk_error(7010, problem, remedy, model_list)
        models = reader.model_set()
    if physical:
        models.models = {name: reader.hmms[target] for name, target in physical.items()}
    return models


class ModelStore:
    """The models of one command line. Each macro is written to a file named as its source."""

    models: ModelSet

    def __init__(self, arguments: Arguments, config: Config) -> None:
        self._arguments, self._config = arguments, config
        self._files = list(map(Path, arguments.each("-H")))
        self._shared = (self._files or [_NEW_FILE])[0]  # Where new macros go.
        self._extension: str | None = None
        self._unlisted: set[ModelPart] = set()
        if folder := arguments.text("-M"):
            with numbered(7011):  # Found out now, and not after the training.
                check_writable(Path(folder, _NEW_FILE))

    def load_list(self, model_list: str) -> ModelSet:
        """Read the models of a list."""
        arguments = self._arguments
        where = arguments.text("-d"), arguments.text("-x")
        self.models = load_models(self._files, model_list, *where, arguments.encoding)
        self._extension = arguments.text("-o")
        self._unlisted = set(self.models.named("h").values()) - set(self.models.models.values())
        homes = {macro.home for macro in self.models.macros.values() if macro.letter == "h"}
        self._shared = next((file for file in self._files if file in homes), self._shared)
        arguments.respelling.learn(model_list)
        return self.models

    def load_one(self, given: str, new_name: str | None = None) -> Hmm:
        """Read the one model that is named, or is in the file that is named; perhaps rename it."""
        reader, path = ModelReader(self._arguments.encoding), Path(given)
        with numbered(7050):
            for file in self._files:
                reader.read(file)
            name = next((name for name in (path.name, path.stem) if name in reader.hmms), None)
            if name is None:
                before = set(reader.hmms)
                reader.read(path, path.stem)
                found = [name for name in reader.hmms if name not in before]
                if len(found) != 1 and path.stem not in found:
                    problem = f"it defines {len(found)} models, and none is named {path.stem!r}."
                    raise htk_error(7050, problem, "Give it with -H, and name one model.", path)
                name = path.stem if path.stem in found else found[0]
            self.models = models = reader.model_set()
        hmm = models.models[name]
        self._unlisted = {other for other in models.models.values() if other is not hmm}
        home, name = models.macros[hmm].home, new_name or (name if path.name == name else path.stem)
        if home not in self._files:
            home = Path(name) if new_name else path.with_name(name)
        models.macros[hmm], models.models = Macro("h", name, home), {name: hmm}
        return hmm

    def save(self, *, edited: bool = False, only_file: str | None = None) -> None:
        """Write the set. An `edited` one always has its shared file.

        Unless KEEPDISTINCT is set, its models that had a file each now go there too.
        """
        models = self.models
        used = set(models.models.values())
        parts = [p for p in models.macros if not isinstance(p, Hmm) or p in used]
        if only_file:
            self._write({Path(only_file): parts})
            return
        homes = {part: models.macros[part].home for part in parts}
        shared, together = self._shared, edited and not self._config.flag("KEEPDISTINCT")
        for part, home in homes.items():
            if home not in self._files and (together or not isinstance(part, Hmm)):
                homes[part] = shared if together or home is None else home
            elif home is None:
                homes[part] = Path(models.macros[part].name)
        files: dict[Path, list[ModelPart]] = {file: [] for file in [*self._files, shared]}
        for part, home in homes.items():
            files.setdefault(home or shared, []).append(part)
        for part in self._unlisted:  # HTK drops these, but writing over a file must lose nothing.
            home = models.macros[part].home
            if home and home in files and self._target(home).resolve() == home.resolve():
                files[home].append(part)
        kept = [*self._files, *[shared] * edited]
        self._write({file: own for file, own in files.items() if own or file in kept})

    def _target(self, file: Path) -> Path:
        if self._extension and file not in (*self._files, _NEW_FILE):
            file = file.with_suffix(f".{self._extension}")
        folder = self._arguments.text("-M")
        return Path(folder, file.name) if folder else file

    def _write(self, files: Mapping[Path, Sequence[ModelPart]]) -> None:
        macros, config = self.models.macros, self._config
        binary = "-B" in self._arguments or config.flag("SAVEBINARY")
        order = config.byte_order("NATURALWRITEORDER")
        writer = ModelWriter(self.models, binary, order, respell=self._arguments.respelling)
        targets = {self._target(file): parts for file, parts in files.items()}
        if len(targets) < len(files):
            problem = "two of the files that were read have the same name, so one would be lost."
            raise htk_error(7011, problem, "Rename one.", self._arguments.text("-M"))
        written: set[ModelPart] = set()

        def needed(parts: Iterable[ModelPart]) -> list[ModelPart]:
            """Those that are not yet written, with any later macros that they use."""
            found = []
            for part in parts:
                if part not in written:
                    written.add(part)
                    found += needed(inner_parts(part)) + [part] * (part in macros)
            return found

        def place(part: ModelPart) -> tuple[int, int]:
            return _LEVELS.get(macros[part].letter, 0), htk_order(macros[part].name)

        with numbered(7011):
            for target, parts in targets.items():
                writer.write(target, sorted(needed(parts), key=place))
