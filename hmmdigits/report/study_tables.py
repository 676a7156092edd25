"""The study's tables."""

from hmmdigits.classify.classifiers import NAMES
from hmmdigits.classify.study import ClassifierResult, Study
from hmmdigits.report.tables import print_table


def _word_cells(outcome: ClassifierResult, word: str) -> list[str]:
    accuracy, rivals = outcome.of_word(word)
    return ["-" if accuracy is None else f"{accuracy:.1f}", ", ".join(rivals) or "-"]


def print_study(study: Study) -> None:
    """Print the accuracy by classifier, then by word for the chosen classifiers and the HMMs."""
    kinds, outcomes = list(study.curves), study.results + study.hmms
    chosen = [study.chosen(kind) for kind in kinds]
    cells = {
        (o.features, o.classifier): (f"{'*' * (o in chosen)}{o.accuracy:.2f}", str(o.coefficients))
        for o in outcomes
    }
    print_table(
        ["", *(cell for kind in kinds for cell in (f"{kind.upper()} %", "coefficients"))],
        (
            [name, *(cell for kind in kinds for cell in cells[kind, name])]
            for name in [*NAMES, *["HMM"] * bool(study.hmms)]
        ),
        f"Accuracy at {study.rate} Hz on {len(study.test):,} recordings by unseen speakers "
        f"({len(study.test.speakers)}); * did best on the training speakers "
        f"({len(study.training.speakers)})",
    )
    shown = chosen + study.hmms
    names = (f"{o.features.upper()} {o.classifier} %" for o in shown)
    print_table(
        ["", *(cell for name in names for cell in (name, "taken for"))],
        ([word, *(cell for o in shown for cell in _word_cells(o, word))] for word in study.words),
        "Accuracy by word, and the word that it was most often taken for",
    )
