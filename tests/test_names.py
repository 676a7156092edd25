"""A name in the package means one thing."""

import ast
import re
from collections import defaultdict
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "hmmdigits"


def test_no_two_classes_or_public_type_aliases_share_a_name():
    homes = defaultdict(list)
    for path in PACKAGE.rglob("*.py"):
        text = path.read_text(encoding="utf-8")
        classes = [n.name for n in ast.walk(ast.parse(text)) if isinstance(n, ast.ClassDef)]
        for name in classes + re.findall(r"^([A-Z][a-z]\w*)(?:: TypeAlias)? = ", text, re.M):
            homes[name.lstrip("_")].append(str(path.relative_to(PACKAGE)))
    assert {name: paths for name, paths in homes.items() if len(paths) > 1} == {}


def test_no_two_files_share_a_name_but_a_command_and_the_job_that_it_runs():
    homes = defaultdict(list)
    for path in PACKAGE.rglob("[!_]*.py"):
        if path.parent.name != "cli":
            homes[path.name].append(path.parent.name)
    assert {name: folders for name, folders in homes.items() if len(folders) > 1} == {}
