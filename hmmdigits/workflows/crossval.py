"""Cross-validation by speaker: everyone is tested by a model that never heard them."""

from typing import Any

from hmmdigits.base.files import StrPath
from hmmdigits.base.messages import warning_once
from hmmdigits.base.progress import Progress, part
from hmmdigits.corpus.corpus import Corpus
from hmmdigits.features.remembered import remembering
from hmmdigits.training.recipe import Recipe
from hmmdigits.workflows.evaluate import Evaluation, evaluate
from hmmdigits.workflows.train import train

_TRAINING_SHARE = 0.9  # Of a fold's part of the progress bar.


def crossval(
    corpus: Corpus | StrPath,
    folds: int | None = None,
    recipe: Recipe | StrPath = "default",
    *,
    word_penalty: float | None = None,
    min_confidence: float | None = None,
    beam: float | None = None,
    phones: bool = True,
    adapt: bool = False,
    noise: StrPath | None = None,
    snr: float = 10.0,
    jobs: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
    **training: Any,
) -> Evaluation:
    """Fold k of K (5, or one a speaker if fewer) tests `speakers[k::K]`.

    The other options are those of `train` and `evaluate`.
    """
    if not isinstance(corpus, Corpus):
        corpus = Corpus.load(corpus, encoding=training.get("encoding"))
    splits = corpus.folds(folds or max(2, min(5, len(corpus.speakers))))
    results = []
    where: dict[str, Any] = {"jobs": jobs, "scheduler": scheduler}
    testing: dict[str, Any] = {"phones": phones, "adapt": adapt, "noise": noise, "snr": snr}
    with warning_once(), remembering(corpus):
        for fold, (known, new) in enumerate(splits):
            own = part(progress, fold / len(splits), 1 / len(splits), f"fold {fold + 1}: ")
            step = part(own, 0, _TRAINING_SHARE)
            recognizer = train(known, recipe, progress=step, **where, **training)
            recognizer = recognizer.using(None, word_penalty, min_confidence, beam)
            step = part(own, _TRAINING_SHARE, 1 - _TRAINING_SHARE)
            results.append(evaluate(recognizer, new, progress=step, **where, **testing))
    trials = [trial for result in results for trial in result.trials]
    return Evaluation(trials, [result.recognizers[0] for result in results], results[0].conditions)
