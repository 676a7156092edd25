"""A model, described in words."""

from hmmdigits.acoustic.model import Model

_JUDGES = (
    "no: it cannot tell its words from other speech, and confidence only ranks them",
    "yes: it refuses other speech, and confidence is a chance",
)


def size(model: Model) -> str:
    """What scores the frames, in a phrase."""
    hmms = model.hmms
    kind = "whole words" if model.vocabulary.whole_word else "phones"
    if hmms.triphones:
        kind = "tied triphones" if hmms.trees else "triphones"
    return f"{kind}, {len(hmms.mixtures):,} states, {model.scorer.describe(hmms)}"


def facts(model: Model) -> dict[str, object]:
    """What `hmmdigits info` prints."""
    front_end, past, search = model.front_end, model.provenance, model.search
    cut = "cut at pauses and normalised" if front_end.sturdy else "as HTK computes them"
    return {
        "recipe": past.recipe,
        "language": model.vocabulary.language,
        "words": [model.vocabulary.output(word) for word in model.vocabulary.words],
        "grammar": model.grammar_name,
        "rate": front_end.rate,
        "features": f"{model.scorer.describe_features(front_end)}, {cut}",
        "size": size(model),
        "word_penalty": search.word_penalty,
        "min_confidence": search.min_confidence,
        "judges": _JUDGES[model.calibration is not None],
        "speakers": list(past.speakers),
        "recordings": past.recordings,
        "minutes": round(past.seconds / 60, 1),
        "passes": len(past.passes),
        "log_likelihood": round(past.passes[-1].log_likelihood, 3) if past.passes else None,
        "notes": list(past.notes),
    }
