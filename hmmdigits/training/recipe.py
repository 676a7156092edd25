"""A recipe is data: front-end settings, search settings and a list of steps, in TOML."""

import re
import tomllib
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

import msgspec
from msgspec import Meta

from hmmdigits.acoustic.model import SearchSettings
from hmmdigits.base.errors import InputError, suggest
from hmmdigits.base.files import StrPath, read_text, shipped
from hmmdigits.features.settings import FrontEnd, VadSettings
from hmmdigits.training.steps import Encode, FlatStart, Learn, Step, Tie, Triphones

SHIPPED = shipped("recipes")


class Recipe(msgspec.Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """How to train. `front_end.rate` is the most that is used; a corpus's own may be lower."""

    name: str = "custom"
    units: Literal["phones", "words", "any"] = "any"  # "any" is phones where there is a lexicon.
    grammar: str = "loop"
    front_end: FrontEnd = FrontEnd()
    search: SearchSettings = SearchSettings()
    steps: Annotated[tuple[Step, ...], Meta(max_length=1000)]

    def __post_init__(self) -> None:
        kinds = [type(step) for step in self.steps]
        if kinds[:1] != [FlatStart] or kinds.count(FlatStart) > 1:
            raise ValueError("the first step, and no other, must be flat_start")
        if kinds.count(Triphones) > 1 or kinds.count(Tie) > 1:
            raise ValueError("triphones and tie may each come only once")
        if {Learn, Encode} & set(kinds[:-1]):
            raise ValueError("network or encoder, not both, may come once, as the last step")
        if Tie in kinds and Triphones not in kinds[: kinds.index(Tie)]:
            raise ValueError("tie must come after triphones")

    def with_gaussians(self) -> "Recipe":
        """Without its last step, which needs audio; `gaussian`'s mixtures take its place."""
        plain = load_recipe("gaussian")
        steps = (*self.steps[:-1], plain.steps[-1])
        return msgspec.structs.replace(self, steps=steps, search=plain.search)

    def with_features(self, kind: str) -> "Recipe":
        """The same recipe on another kind of coefficient."""
        settings = msgspec.structs.asdict(self.front_end)
        settings["kind"] = kind
        settings["power"] |= kind != "mfcc"
        try:
            return msgspec.structs.replace(self, front_end=msgspec.convert(settings, FrontEnd))
        except msgspec.ValidationError as error:
            raise InputError(f"cannot use {kind!r} features here: {error}.") from error


def recipe_names() -> list[str]:
    """The recipes that ship."""
    return sorted(path.stem for path in SHIPPED.glob("*.toml"))


def _finite(text: str) -> float:
    if not abs(value := float(text)) <= 1e12:  # It keeps out NaN and infinity.
        raise ValueError(f"{text} is not a number that a recipe can use")
    return value


def _is_scorer(step: object) -> bool:
    return isinstance(step, dict) and step.get("do") in ("network", "encoder")


def _table(path: Path, text: str) -> dict[str, Any]:
    """A recipe's TOML, laid over the shipped recipe that it says it is `based_on`.

    A model has one scorer, so a `network` or `encoder` step replaces one before it.
    """
    try:
        table = tomllib.loads(text, parse_float=_finite)
    except (ValueError, RecursionError) as error:
        raise InputError(f"bad TOML: {error}.", "See docs/recipes.md.", path) from error
    if (name := table.pop("based_on", None)) is None:
        return table
    if name not in recipe_names():
        remedy = f"Use one of: {', '.join(recipe_names())}."
        raise InputError(f"there is no recipe {name!r} to build on.", remedy, path)
    base = _table(SHIPPED / f"{name}.toml", read_text(SHIPPED / f"{name}.toml"))
    for key, value in table.items():
        if key == "steps" and isinstance(value, list):
            replaced = any(map(_is_scorer, value))
            value = [own for own in base[key] if not (replaced and _is_scorer(own))] + value
        elif isinstance(value, dict) and isinstance(base.get(key), dict):
            value = base[key] | value
        base[key] = value
    return base


def _explained(error: msgspec.ValidationError, path: Path, text: str) -> InputError:
    problem, _, place = str(error).partition(" - at ")
    kinds: list[type[msgspec.Struct]] = [Recipe, FrontEnd, VadSettings, SearchSettings]
    kinds += get_args(Step)
    known = [name for kind in kinds for name in kind.__struct_encode_fields__]
    known += ["based_on", *(str(kind.__struct_config__.tag) for kind in get_args(Step))]
    wrong = re.search(r"unknown field `(.*)`|Invalid (?:enum )?value '(.*)'", problem)
    name = wrong[wrong.lastindex or 0] if wrong else place.strip("`").rpartition(".")[2]
    found = re.search(rf"^[^#\n]*\b{re.escape(name)}\b", text, re.MULTILINE) if name else None
    line = text.count("\n", 0, found.start()) + 1 if found else None
    where = f" (in {place.strip('`$.')})" if place else ""
    remedy = (suggest(name, known) if wrong else "") or "See docs/recipes.md."
    return InputError(f"{problem}{where}.", remedy, path, line)


def load_recipe(recipe: StrPath, encoding: str | None = None) -> Recipe:
    """Read a shipped recipe by name, or the user's file."""
    path = Path(recipe)
    if str(recipe) in recipe_names():
        path, encoding = SHIPPED / f"{recipe}.toml", None
    elif not path.exists():
        names = recipe_names()
        remedy = suggest(str(recipe), names) or f"Give a file, or one of: {', '.join(names)}."
        raise InputError(f"there is no recipe file or name {str(recipe)!r}.", remedy)
    text = read_text(path, encoding, limit=2**20)  # Real recipes have under a hundred lines.
    try:
        return msgspec.convert({"name": path.stem} | _table(path, text), Recipe)
    except msgspec.ValidationError as error:
        raise _explained(error, path, text) from error
