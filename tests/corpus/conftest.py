import pytest


@pytest.fixture
def make(tmp_path):
    """Create files, each a name or (name, content), in a temporary folder, and return it."""

    def create(*files):
        for item in files:
            name, content = item if isinstance(item, tuple) else (item, "")
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_bytes(
                content if isinstance(content, bytes) else content.encode()
            )
        return tmp_path

    return create
