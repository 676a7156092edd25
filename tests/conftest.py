import os
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of real corpora and recorded HTK outputs."""
    folder = os.environ.get("HMMDIGITS_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs real data: set $HMMDIGITS_DATA")
    return Path(folder)
