import pytest

import pannier


@pytest.fixture
def read(tmp_path):
    """Save some text or bytes as a file, and read it."""

    def save_and_read(content, name="data.csv", **options):
        path = tmp_path / name
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return pannier.read(path, **options)

    return save_and_read
