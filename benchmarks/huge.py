"""Training on more audio than memory holds. It takes minutes, so it runs only when named."""

from benchmarks.material import Material
from benchmarks.meter import HMMDIGITS, process, table
from hmmdigits import Recognizer


def measure(material: Material) -> None:
    """Print the table."""
    model = material.folder / "huge.model"
    cost = process(HMMDIGITS, "train", material.manifest(100), "-o", model, "--recipe", "paper")
    hours = Recognizer.load(model).model.provenance.seconds / 3600
    row = ("`train --recipe paper`", hours, cost.cpu, cost.wall, round(cost.megabytes))
    table("100 times the digits", ("Command", "Hours", "CPU s", "Wall s", "Peak MB"), [row])
