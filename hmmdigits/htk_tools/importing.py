"""Turn an HTK project into one model."""

import logging
from dataclasses import replace

from hmmdigits.acoustic.model import Model, Provenance, SearchSettings
from hmmdigits.audio.sound import checked_rate
from hmmdigits.base.errors import InputError
from hmmdigits.base.files import StrPath, read_text
from hmmdigits.base.messages import some
from hmmdigits.htk import slf
from hmmdigits.htk.config import Config
from hmmdigits.htk.front_end import front_end_of, source_rate
from hmmdigits.htk_tools.data_files import SAME_RATE
from hmmdigits.htk_tools.project import Project, ProjectFiles, load_project, spoken_network
from hmmdigits.language.grammar import read_grammar
from hmmdigits.language.lexicon import Lexicon
from hmmdigits.language.network import loop
from hmmdigits.language.vocabulary import Vocabulary, is_silence
from hmmdigits.recognizer.recognizer import Recognizer, with_grammar

_log = logging.getLogger(__name__)


def import_project(
    files: ProjectFiles,
    config: Config,
    network: StrPath | None = None,
    rate: int | None = None,
    word_penalty: float = 0.0,
    grammar_scale: float = 1.0,
) -> Recognizer:
    """A recogniser that finds the words that HVite would. `network` is SLF or a grammar."""
    project = load_project(files, config)
    front_end = front_end_of(config, project.kind, _rate(config, rate))
    if front_end.dimension != (dimension := project.hmms.mixtures.means.shape[2]):
        raise InputError(
            f"the config gives {front_end.dimension} dimensions, but the models have {dimension}.",
            "Give the config that HCopy made their features with.",
        )
    vocabulary = Vocabulary.from_lexicon(_usable(project))
    if not vocabulary.words:
        problem = "the models can say none of its words."
        raise InputError(problem, "Is this their dictionary?", files.dictionary)
    search = SearchSettings(grammar_scale=grammar_scale)
    provenance = Provenance(recipe="imported from HTK")
    silent = (own[0].phones for own in vocabulary.lexicon.values() if own[0].output == "")
    parts = front_end, project.hmms, vocabulary, loop(vocabulary.words), "", search, provenance
    model = Model(*parts, pause=next(silent, ()), imported=True)
    if network is not None:
        is_slf = slf.is_slf(read_text(network, files.encoding, slf.MAX_BYTES))
        words = (slf.read_network if is_slf else read_grammar)(network, files.encoding)
        model = with_grammar(model, spoken_network(words, project.lexicon, network), network)
    recognizer = Recognizer(model).using(None if network else "loop", word_penalty)
    recognizer.judge.decoder.grammar  # noqa: B018  A fault shows now, not at the first recording.
    return recognizer


def _rate(config: Config, given: int | None) -> int:
    stated = source_rate(config)
    if stated and given and abs(stated / given - 1) > SAME_RATE:
        problem = f"means {stated} Hz, and HTK took the {given} Hz audio to be at that rate."
        raise config.fault("SOURCERATE", problem, "Train again without it, or correct --rate.")
    if not (rate := stated or given):
        problem = "nothing says what sample rate the models were trained at."
        raise InputError(problem, "Give that of their recordings, as in --rate 16000.")
    return checked_rate(rate)


def _usable(project: Project) -> Lexicon:
    """The pronunciations that have models. Silence prints nothing, and its longest comes first."""
    hmms, lexicon, lost = project.hmms, {}, []
    for word, entries in project.lexicon.items():
        kept = tuple(e for e in entries if e.phones and all(p in hmms.units for p in e.phones))
        lost += [f"{word} ({p})" for e in entries for p in e.phones if p not in hmms.units][:1]
        if kept:
            silent = is_silence(word, kept)
            lexicon[word] = tuple(replace(e, output="") for e in kept) if silent else kept
    if lost:
        _log.warning("Left out, for want of a model (see --trees): %s", some(lost))

    def order(word: str) -> int:
        """Generic grammars take the first silent word for their pauses: sil, and not sp."""
        phones = lexicon[word][0].phones
        states = sum(len(hmms.units[phone].states) for phone in phones)
        return -states if is_silence(word, lexicon[word]) else 0

    return {word: lexicon[word] for word in sorted(lexicon, key=order)}
