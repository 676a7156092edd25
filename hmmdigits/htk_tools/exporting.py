"""Write a model as the files that HVite decodes with."""

from dataclasses import replace
from pathlib import Path

from hmmdigits.acoustic.hmms import SILENCE
from hmmdigits.acoustic.model import Model
from hmmdigits.base.errors import InputError
from hmmdigits.base.files import write_text
from hmmdigits.features.htk_conversion import kind_of
from hmmdigits.htk.config import format_config
from hmmdigits.htk.front_end import config_of
from hmmdigits.htk.model_list import write_model_list
from hmmdigits.htk.model_writer import write_models
from hmmdigits.htk.slf import Lattice, write_slf
from hmmdigits.htk.trees import write_trees
from hmmdigits.language.escapes import quote
from hmmdigits.language.lexicon import Pronunciation, format_lexicon
from hmmdigits.language.network import WordNetwork, with_optional

FILES = ("hmmdefs", "tiedlist", "dict", "wdnet", "config", "wordlist", "trees")


def export_project(
    model: Model, folder: Path, *, binary: bool = False, force: bool = False
) -> None:
    """Write `FILES` into a folder. They need no options of HVite to give the model's own words."""
    hmms, settings = model.scorer.for_htk(model.hmms), config_of(model.front_end)
    if not force and (taken := [name for name in FILES if (folder / name).exists()]):
        problem = f"it already holds {', '.join(taken)}."
        raise InputError(problem, "Choose another folder, or replace them with --force.", folder)
    words = dict(model.vocabulary.lexicon)
    if model.pause and not model.grammar_has_pauses:
        words[SILENCE] = (Pronunciation(model.pause, ""),)
    units, lexicon = dict(hmms.units), {}
    for word, entries in words.items():
        spellings = [hmms.spell(entry.phones) for entry in entries]
        units.update(pair for spelling in spellings for pair in spelling)
        lexicon[word] = tuple(
            replace(entry, phones=tuple(name for name, _ in spelling))
            for entry, spelling in zip(entries, spellings, strict=True)
        )
    folder.mkdir(parents=True, exist_ok=True)
    write_models(
        folder / "hmmdefs", replace(hmms, units=units), kind_of(model.front_end), binary=binary
    )
    write_model_list(folder / "tiedlist", {name: name for name in units})
    write_text(folder / "dict", format_lexicon(lexicon))
    write_slf(folder / "wdnet", Lattice.of(_network(model)))
    write_text(folder / "config", format_config(settings | {"NONUMESCAPES": True}))
    outputs = sorted({model.vocabulary.output(word) for word in words} - {""})
    write_text(folder / "wordlist", "".join(f"{quote(word)}\n" for word in outputs))
    if hmms.trees:
        write_trees(folder / "trees", hmms.trees)


def _network(model: Model) -> WordNetwork:
    """The grammar with its pauses. The penalty goes on the arcs, since -p would tax pauses too."""
    grammar, search = model.grammar, model.search
    arcs = tuple(
        (a, b, search.grammar_scale * weight + search.word_penalty * (grammar.nodes[b] is not None))
        for a, b, weight in grammar.arcs
    )
    weighted = replace(grammar, arcs=arcs)
    return (
        weighted
        if model.grammar_has_pauses or not model.pause
        else with_optional(weighted, SILENCE)
    )
