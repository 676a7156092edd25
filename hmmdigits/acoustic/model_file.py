"""The model file. Compiled loops trust their indices, so a loaded model is checked first."""

from collections.abc import Iterator
from pathlib import Path

import msgspec
import numpy as np

from hmmdigits.acoustic import migrations
from hmmdigits.acoustic.conversion import from_record, to_record
from hmmdigits.acoustic.hmms import HmmSet, TreeNode, Unit
from hmmdigits.acoustic.model import Model
from hmmdigits.acoustic.schema import VERSION, StoredModel
from hmmdigits.base import archive
from hmmdigits.base.errors import InputError
from hmmdigits.base.files import StrPath, shipped

DEFAULT_MODEL = "en"
SHIPPED = shipped("models")


def save_model(path: StrPath, model: Model) -> None:
    """Write a model; if that fails, an earlier file at the path stays whole."""
    archive.save(path, "model", VERSION, to_record(model, StoredModel))


def load_model(path: StrPath) -> Model:
    """Read a model file, or a shipped model if `path` is its name and no file's."""
    if not Path(path).is_file():
        names = sorted(file.stem for file in SHIPPED.glob("*.model"))
        if str(path) not in names:
            problem = "this is a folder." if Path(path).is_dir() else "there is no such model."
            remedy = f"Give a file that `train` wrote, or a shipped model: {', '.join(names)}."
            raise InputError(problem, remedy, path)
        path = SHIPPED / f"{path}.model"
    stored = archive.load(path, "model", VERSION, StoredModel, migrations.STEPS)
    try:
        model = from_record(stored, Model)
    except msgspec.ValidationError as error:
        raise archive.damaged(path, "model", error) from error
    if fault := next(_faults(model), None):
        raise archive.damaged(path, "model", fault)
    return model


def _leaves(node: TreeNode | int) -> list[int]:
    return [*_leaves(node.no), *_leaves(node.yes)] if isinstance(node, TreeNode) else [node]


def _hmm_faults(hmms: HmmSet, dimension: int) -> Iterator[str]:
    weights, means, variances = hmms.mixtures.weights, hmms.mixtures.means, hmms.mixtures.variances
    if not (weights.ndim == 2 and means.shape == variances.shape == (*weights.shape, dimension)):
        yield "the Gaussians do not fit the features"
    if not all(np.isfinite(a).all() for a in (weights, means, variances, *hmms.transitions)):
        yield "some numbers are not finite"
    if not (
        weights.size and weights.min() >= 0 and weights.any(axis=1).all() and variances.min() > 0
    ):
        yield "a weight or a variance is out of range"
    if any(m.ndim != 2 or not 3 <= len(m) == m.shape[1] or m.min() < 0 for m in hmms.transitions):
        yield "a transition matrix is malformed"
    units = [*hmms.units.values(), *(trees.unit(None, None) for trees in hmms.trees.values())]
    states = [leaf for t in hmms.trees.values() for root in t.roots for leaf in _leaves(root)]
    if not all(_fits(unit, hmms) for unit in units):
        yield "a unit does not fit its transitions"
    if not all(0 <= s < len(weights) for s in states + [s for u in units for s in u.states]):
        yield "a unit names a state that is not there"


def _fits(unit: Unit, hmms: HmmSet) -> bool:
    if not 0 <= unit.transitions < len(hmms.transitions):
        return False
    matrix = hmms.transitions[unit.transitions]
    return len(matrix) == len(unit.states) + 2 and not matrix[:, 0].any()


def _faults(model: Model) -> Iterator[str]:
    yield from _hmm_faults(model.hmms, model.front_end.dimension)
    if not model.scorer.fits(model.front_end, model.hmms):
        yield "what scores the states does not fit them"
    if model.calibration and not model.calibration.fits():
        yield "the calibration is malformed"
    if not all(name in model.hmms.units for name in model.pause):
        yield "the pause has no model"
    nodes, lexicon = model.grammar.nodes, model.vocabulary.lexicon
    if len(nodes) < 2 or nodes[0] is not None or nodes[-1] is not None:
        yield "the grammar has no start or no end"
    if not all(0 <= a < len(nodes) - 1 and 0 < b < len(nodes) for a, b, _ in model.grammar.arcs):
        yield "the grammar has an arc to nowhere"
    if not all(word in lexicon for word in (*model.grammar.words, *model.vocabulary.words)):
        yield "a word has no pronunciation"
