"""HVite: decode or align files with HTK's models."""

import logging
from dataclasses import replace

import numpy as np

from hmmdigits.base.errors import suggest
from hmmdigits.base.files import check_writable
from hmmdigits.base.messages import some
from hmmdigits.htk.error_numbers import htk_error, numbered
from hmmdigits.htk.labels import format_labels
from hmmdigits.htk.mlf import MlfEntry, format_mlf
from hmmdigits.htk.script import ScriptLine
from hmmdigits.htk.slf import format_slf, read_network
from hmmdigits.htk_tools.arguments import Arguments, Options, UsageError, tool
from hmmdigits.htk_tools.data_files import FORMAT_OPTION, Sources
from hmmdigits.htk_tools.path_labels import STYLE_LETTERS, LabelStyle, lattice_of
from hmmdigits.htk_tools.project import ProjectFiles, load_project, spoken_network
from hmmdigits.htk_tools.transcriptions import MLF_OPTION, Transcriptions, renamed
from hmmdigits.language.network import WordNetwork, linear
from hmmdigits.search.graph import Compiler
from hmmdigits.search.nbest import alternatives
from hmmdigits.search.path import Path
from hmmdigits.search.viterbi import WeightedGraph

MAX_ALTERNATIVES = 1000  # Each takes a search of its own.

_log = logging.getLogger(__name__)


class ViterbiRun:
    """Takes files one by one; `finish` then writes the MLF, if there is one."""

    def __init__(self, arguments: Arguments) -> None:
        if not set(letters := arguments.text("-o") or "") <= set(STYLE_LETTERS):
            raise UsageError(f"-o takes only the letters {STYLE_LETTERS}.")
        self._style = LabelStyle("-m" in arguments, "-f" in arguments, letters)
        counts = [max(1, int(count)) for count in [*arguments.last("-n"), "1", "1"]]
        self._in_lattice, self._in_labels = counts[:2]  # How many sentences.
        if max(counts) > MAX_ALTERNATIVES:
            raise UsageError(f"-n is over the limit of {MAX_ALTERNATIVES:,} sentences.")
        self._penalty, self._scale = arguments.number("-p"), arguments.number("-s", 1)
        self._mlf, self._lattice_extension = arguments.text("-i"), arguments.text("-z")
        if self._mlf:
            check_writable(self._mlf)
        self._arguments, self._aligns, config = arguments, "-a" in arguments, arguments.config()
        self._files = ProjectFiles(
            models=arguments.each("-H"),
            dictionary=arguments.files[0],
            model_list=arguments.files[1],
            model_folder=arguments.text("-d"),
            model_extension=arguments.text("-x"),
            encoding=arguments.encoding,
        )
        self._project = project = load_project(self._files, config)
        for path in arguments.files[:2]:
            arguments.respelling.learn(path)
        self._sources = Sources(config, project.kind)
        self._labels = Transcriptions(arguments, config, "lab" if self._aligns else "lat")
        if (scale := arguments.number("-r", 1)) != 1:
            for word, own in project.lexicon.items():
                scaled = (replace(e, log_probability=scale * e.log_probability) for e in own)
                project.lexicon[word] = tuple(scaled)
        self._compiler = Compiler(project.hmms, project.lexicon)
        self._network = self._read_network(net) if (net := arguments.text("-w")) else None
        self._decoder = self._compile(self._network) if self._network else None
        self._entries: list[MlfEntry] = []
        self._has_read = False

    def recognise(self, line: ScriptLine) -> str:
        """Decode one file and keep or write its labels. Returns a line for the trace."""
        mixtures = self._project.hmms.mixtures
        network = self._network or self._own_network(line.name)
        features = self._sources.fitting(line, mixtures.means.shape[2])
        count = max(self._in_labels, self._in_lattice if self._lattice_extension else 1)
        paths = self._search(network, mixtures.scores(features.frames), count)
        labels = [self._style.labels(path, features.period) for path in paths]
        name = renamed(
            line.name, self._arguments.output_folder, self._arguments.text("-y") or "rec"
        )
        entry = MlfEntry(name, tuple(labels[: self._in_labels]) or ((),))
        # Scripts leave out a file with no alignment, but an empty alignment breaks them.
        kept = [entry] if paths or not self._aligns else []
        self._has_read = True
        if self._mlf:
            self._entries += kept
        elif kept:
            self._arguments.write(name, format_labels(entry.alternatives))
        if not paths:
            _log.warning("%s: no path through the network fits, so it has no labels.", line.name)
            return f"No path  ==  [{len(features.frames)} frames]"
        if self._lattice_extension:
            self._write_lattice(line.name, paths, features.period)
        return _summary(paths[0])

    def finish(self) -> None:
        """Write the MLF. An earlier one is kept if no file could be read."""
        if self._mlf and self._has_read:
            self._arguments.write(self._mlf, format_mlf(self._entries))

    def _search(self, network: WordNetwork, scores: np.ndarray, count: int) -> list[Path]:
        if count > 1:
            return list(alternatives(network, self._compile, scores, str, count))
        decoder = (network is self._network and self._decoder) or self._compile(network)
        path = (
            decoder.best_path(scores, beam) if (beam := self._arguments.number("-t")) > 0 else None
        )
        path = path or decoder.best_path(scores)
        return [path] if path else []

    def _compile(self, network: WordNetwork) -> WeightedGraph:
        graph = self._compiler.compile(network, self._penalty, self._scale, pause=())
        return WeightedGraph(graph, graph.log_weights(self._project.hmms))

    def _own_network(self, name: str) -> WordNetwork:
        if not self._aligns:
            return self._read_network(self._labels.name_for(name))
        ends = self._arguments.last("-b")
        return self._bound(linear([*ends, *self._labels.of(name)[0].words, *ends]), name)

    def _read_network(self, path: str) -> WordNetwork:
        with numbered(8250):
            return self._bound(read_network(path, self._arguments.encoding), path)

    def _bound(self, network: WordNetwork, source: str) -> WordNetwork:
        lexicon = self._project.lexicon
        if unknown := [word for word in network.words if word not in lexicon]:
            problem = f"the dictionary lacks {some(list(map(repr, unknown)))}."
            raise htk_error(8220, problem, suggest(unknown[0], lexicon) or "Add them.", source)
        self._project.check_phones(network.words, self._files)
        return spoken_network(network, lexicon, source)

    def _write_lattice(self, name: str, paths: list[Path], period: int) -> None:
        lattice = lattice_of(paths, self._project.lexicon, period, self._scale, self._penalty)
        folder = "." if (folder := self._arguments.output_folder) == "*" else folder
        lattice = replace(lattice, header={"UTTERANCE": name} | lattice.header)
        self._arguments.write(
            renamed(name, folder, self._lattice_extension or ""), format_slf(lattice)
        )


def _summary(path: Path) -> str:
    frames, language = len(path.emissions), float(path.graph.biases[path.arcs].sum())
    words = " ".join(word.entry.word or "" for word in path.words)
    scores = f"{path.score / frames:.4f} [Ac={path.score - language:.1f} LM={language:.1f}]"
    return f"{words}  ==  [{frames} frames] {scores}"


_OPTIONS: Options = {
    "-H": ("FILE", "Read models."),
    "-d": ("FOLDER", "Look for models here, one a file."),
    "-x": ("EXTENSION", "The extension of those files."),
    "-w": ("[NETWORK]", "Decode with a network; with none, rescore each file's lattice."),
    "-a": ("", "Align each file with its labels."),
    "-b": ("WORD", "Put this word before and after those labels."),
    **MLF_OPTION,
    "-L": ("FOLDER", "Look for labels or lattices in a folder."),
    "-X": ("EXTENSION", "Their extension.  [default: lab or lat]"),
    **FORMAT_OPTION,
    "-p": ("F", "Add this to each word's log score."),
    "-s": ("F", "Scale the network's log probabilities."),
    "-r": ("F", "Scale the dictionary's log probabilities."),
    "-c": ("F", "Has no effect: it is for tied-mixture systems."),
    "-t": ("F [F] [F]", "Prune with this beam; if that loses every path, search exactly."),
    "-u": ("N", "Has no effect: no limit is put on the models that are alive."),
    "-v": ("F", "Has no effect: the ends of words have no beam of their own."),
    "-n": ("N [N]", "Sentences in a lattice, and then in the labels."),
    "-i": ("MLF", "Write the labels to one MLF."),
    "-l": ("FOLDER", "The folder of the output; '*' for any, in an MLF."),
    "-y": ("EXTENSION", "The extension of the labels.  [default: rec]"),
    "-z": ("EXTENSION", "Write lattices, with this extension."),
    "-m": ("", "Write models, not just words."),
    "-f": ("", "Write states."),
    "-o": (
        "LETTERS",
        "Leave out Scores, Times, Words, Models, conteXts; Normalise scores; Centre times.",
    ),
}


@tool("HVite", "DICTIONARY MODELLIST [FILES]...", _OPTIONS)
def program(arguments: Arguments) -> None:
    """Decode or align files with HTK's models.

    \b
    Example:
      hmmdigits htk HVite -H hmmdefs -S test.scp -i recout.mlf -w wdnet dict tiedlist
    """
    if ("-a" in arguments) == ("-w" in arguments):
        raise UsageError("Give either -w NETWORK to decode, or -a to align.")
    lines = arguments.data(2)
    vite = ViterbiRun(arguments)
    arguments.for_each(
        lines, lambda line: arguments.trace(f"File: {line.name}\n{vite.recognise(line)}")
    )
    vite.finish()
