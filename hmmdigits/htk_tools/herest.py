"""HERest: one pass of embedded Baum-Welch over whole sentences."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

from hmmdigits.base.errors import suggest
from hmmdigits.base.files import check_writable
from hmmdigits.base.jit import prefer_compiled
from hmmdigits.base.messages import some, warn_of
from hmmdigits.base.progress import counted
from hmmdigits.htk.error_numbers import htk_error
from hmmdigits.htk.mlf import MlfEntry
from hmmdigits.htk.model_set import ModelSet
from hmmdigits.htk.script import ScriptLine
from hmmdigits.htk_tools.accumulators import Accumulators
from hmmdigits.htk_tools.arguments import Arguments, Options, tool
from hmmdigits.htk_tools.model_store import LIST_OPTIONS, ModelStore
from hmmdigits.htk_tools.training_data import DATA_OPTIONS, TrainingFiles
from hmmdigits.htk_tools.updating import MIN_EXAMPLES, UPDATE_OPTIONS, Updating
from hmmdigits.search.chains import UnitChains
from hmmdigits.search.forward_backward import WIDE_BEAM
from hmmdigits.search.joined_graphs import JoinedGraphs
from hmmdigits.training.statistics import Statistics, accumulate
from hmmdigits.training.update import reestimate

_OPTIONS: Options = {
    **LIST_OPTIONS,
    **DATA_OPTIONS,
    **UPDATE_OPTIONS,
    "-m": ("N", f"Leave alone a model with fewer examples.  [default: {MIN_EXAMPLES}]"),
    "-s": ("FILE", "Write each state's occupancy, for HHEd."),
    "-p": ("N", "Only write the sums, as HERN.acc; with 0, update from such files."),
    "-t": ("F [F] [F]", "Prune with this beam; where it loses every path, add a step, to a limit."),
    "-c": ("F", "Has no effect: only components of no weight are passed over."),
}
_BATCH_FILES = 64  # Held in memory together.
_MOST_BEAMS = 1000  # Tried on one file. Scripts ask for 6, and a few for 200.


@tool("HERest", "MODELLIST [FILES]...", _OPTIONS)
def program(arguments: Arguments) -> None:
    """Re-estimate all models from whole sentences, by one pass of Baum-Welch.

    \b
    Example:
      hmmdigits htk HERest -C config -I phones.mlf -S train.scp \\
          -H hmm0/macros -H hmm0/hmmdefs -M hmm1 monophones
    """
    config = arguments.config()
    store = ModelStore(arguments, config)
    if stats := arguments.text("-s"):
        check_writable(stats)
    models = store.load_list(arguments.files[0])
    updating = Updating(arguments, models)
    sums = Accumulators(
        models, updating.packed, Statistics.zeros(updating.hmms), updating.options.parameters
    )
    part = int(arguments.number("-p", -1))
    if part == 0:
        for line in arguments.data(1):
            sums.add(line.source, config.byte_order("NATURALREADORDER"), arguments.encoding)
    else:
        _gather(arguments, TrainingFiles(arguments, config, models), sums)
    statistics = sums.statistics
    if part > 0:
        target = Path(arguments.text("-M") or "", f"HER{part}.acc")
        sums.write(target, config.byte_order("NATURALWRITEORDER"), arguments.respelling)
        return
    if not statistics.frames:
        problem = "no file has a path through the models of its labels."
        raise htk_error(7324, problem, "Check the labels, the models' states and -t.")
    _update(updating, sums, int(arguments.number("-m", MIN_EXAMPLES)))
    store.save()
    if stats:
        arguments.write(stats, sums.occupancy_text())
    average = statistics.log_likelihood / statistics.frames
    print(f"Reestimation complete - average log prob per frame = {average:e}")
    print(f"     - total frames seen          = {statistics.frames:e}")


def _transcripts(
    files: TrainingFiles, models: ModelSet, model_list: str
) -> dict[tuple[str, ...], list[ScriptLine]]:
    """The files of each sequence of models. All are checked before any is trained on."""
    found, unknown = defaultdict(list), dict[str, MlfEntry]()
    for line in files.lines:
        entry = files.labels.of(line.name)[0]
        found[names := entry.words].append(line)
        unknown |= {
            name: entry for name in names if name not in models.models and name not in unknown
        }
    for name, entry in unknown.items():
        problem = f"the label {name!r} of {entry.pattern} is not in the model list {model_list}."
        problem += f" Nor are {some(list(unknown)[1:])}." * (len(unknown) > 1)
        remedy = suggest(name, models.models) or "List its model; or, for words, run HLEd's EX."
        raise htk_error(7321, problem, remedy, entry.path, entry.line_of(name))
    empty = (line.name for line in found.pop((), ()))
    warn_of("These files have no labels, and are left out (HTK's warning -7325)", empty)
    return found


def _beams(arguments: Arguments) -> list[float]:
    """The beams to try in turn."""
    first, step, limit = [*map(float, arguments.last("-t")), 0, 0, 0][:3]
    steps = min(max(0, (limit - first) // step), _MOST_BEAMS) if step > 0 else 0
    return [first + n * step for n in range(int(steps) + 1)] if first > 0 else [np.inf]


def _gather(arguments: Arguments, files: TrainingFiles, sums: Accumulators) -> None:
    """HTK prunes from a file's end to its start, so the models and the frames are turned round."""
    hmms, logical = sums.packed.hmms, sums.models.models
    transcripts = _transcripts(files, sums.models, arguments.files[0])
    pairs = [(names, line) for names, lines in transcripts.items() for line in lines]
    batches = [pairs[at : at + _BATCH_FILES] for at in range(0, len(pairs), _BATCH_FILES)]
    prefer_compiled()
    chains, traces, short, pruned = UnitChains(hmms, backwards=True), {}, [], []
    for batch in counted(batches, len(batches), arguments.progress, ""):
        frames = [files.features(line).frames[::-1] for _, line in batch]
        numbers = {names: n for n, names in enumerate(dict(batch))}
        graphs = list(map(chains.graph, numbers))
        recordings = [(numbers[n], len(own)) for (n, _), own in zip(batch, frames, strict=True)]
        joined, scores = JoinedGraphs(graphs), np.full(len(batch), -np.inf)
        left = list(range(len(batch)))
        for beam in _beams(arguments):
            # The states of a live unit may lie as far again outside the beam.
            depth = [WIDE_BEAM if 2 * beam <= WIDE_BEAM else np.inf]
            own = np.concatenate([frames[n] for n in left]), [recordings[n] for n in left]
            scores[left] = accumulate(sums.statistics, hmms, joined, *own, depth, beam)
            lost = (n for n in left if scores[n] == -np.inf)
            if not (
                left := [n for n in lost if len(frames[n]) >= graphs[recordings[n][0]].shortest]
            ):
                break
        for (names, line), (number, length), score in zip(batch, recordings, scores, strict=True):
            traces[line] = f" Processing Data: {line.name.rpartition('/')[2]}"
            if score > -np.inf and length:
                sums.examples.update(logical[name] for name in names)
                traces[line] += f"\n Utterance prob per frame = {score / length:e}"
            elif length < (least := graphs[number].shortest) or beam == np.inf:
                short.append(f"{line.name}: {length} frames, for at least {least}")
            else:
                pruned.append(line.name)
    arguments.trace("\n".join(traces[line] for line in files.lines if line in traces))
    left_out = "which are left out (HTK's warning -7324)"
    warn_of(f"No path fits these files, {left_out}", short)
    warn_of(f"The beam (-t) is too narrow for these files, {left_out}", pruned)


def _update(updating: Updating, sums: Accumulators, least: int) -> None:
    """A part may change if some model that has it has enough examples."""
    packed, scarce = updating.packed, []
    states, matrices = np.zeros(len(packed.rows), bool), np.zeros(len(packed.matrices), bool)
    for hmm in sums.models.physical():
        if sums.examples[hmm] < least:
            scarce.append(f"{sums.models.macros[hmm].name}: {sums.examples[hmm]}")
        else:
            states[[packed.rows[state] for state in hmm.states]] = True
            matrices[packed.matrices[hmm.matrix]] = True
    warn_of(
        f"These models have under {least} examples, and are only copied (HTK's warning -2331)",
        scarce,
    )
    options = replace(updating.options, free_states=states, free_matrices=matrices)
    updating.finish(reestimate(updating.hmms, sums.statistics, options))
