"""HRest: Baum-Welch re-estimation of one model from its examples."""

from hmmdigits.base.jit import prefer_compiled
from hmmdigits.htk_tools.arguments import Arguments, tool
from hmmdigits.htk_tools.isolated import ISOLATED_OPTIONS, IsolatedTraining, Reporting
from hmmdigits.search.forward_backward import WIDE_BEAM
from hmmdigits.search.joined_graphs import JoinedGraphs
from hmmdigits.training.statistics import accumulate

_OPTIONS = ISOLATED_OPTIONS | {
    "-t": ("", "Keep examples with fewer frames than states."),
    "-c": ("F", "Has no effect: it is for tied-mixture systems."),
}


def _line(number: int, mean: float, examples: int, change: float | None) -> str:
    line = f"Ave LogProb at iter {number} = {mean:10.5f} using {examples} examples"
    return line if change is None else f"{line}  change = {change:10.5f}"


@tool("HRest", "MODEL [FILES]...", _OPTIONS)
def program(arguments: Arguments) -> None:
    """Re-estimate one model from its examples, by Baum-Welch.

    \b
    Example:
      hmmdigits htk HRest -S train.scp -I timed.mlf -l one -M hmm1 hmm0/one
    """
    job = IsolatedTraining(arguments, Reporting(2221, 2226, _line))
    graphs, recordings = JoinedGraphs([job.graph]), [(0, length) for length in job.lengths]
    prefer_compiled()
    job.converge(
        job.updating.hmms,
        lambda hmms, statistics: accumulate(
            statistics, hmms, graphs, job.frames, recordings, [WIDE_BEAM]
        ),
    )
