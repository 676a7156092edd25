"""A model, described in words."""

from hmmdigits.acoustic.model import Model


def size(model: Model) -> str:
    """What scores the frames, in a phrase."""
    hmms = model.hmms
    kind = "whole words" if model.vocabulary.whole_word else "phones"
    if hmms.triphones:
        kind = "tied triphones" if hmms.trees else "triphones"
    if scorer := model.encoder or model.network:
        return f"{kind}, {len(hmms.mixtures):,} states, {scorer.describe()}"
    gaussians = int((hmms.mixtures.weights > 0).sum())
    return f"{kind}, {len(hmms.mixtures):,} states, {gaussians:,} Gaussians"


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
        "features": f"{front_end.dimension} {front_end.kind.upper()}, {cut}",
        "size": size(model),
        "word_penalty": search.word_penalty,
        "min_confidence": search.min_confidence,
        "speakers": list(past.speakers),
        "recordings": past.recordings,
        "minutes": round(past.seconds / 60, 1),
        "passes": len(past.passes),
        "log_likelihood": round(past.passes[-1].log_likelihood, 3) if past.passes else None,
        "notes": list(past.notes),
    }
