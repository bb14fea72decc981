import os

os.environ.setdefault("SCIPY_ARRAY_API", "1")  # or scikit-learn skips its array API check

import pytest
from hypothesis import settings

from mlm_mtr import datasets

settings.register_profile("quick", max_examples=40, derandomize=True, deadline=None, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def load():
    """`datasets.load`, which skips the test when the data set can't be had."""

    def load_or_skip(name):
        try:
            return datasets.load(name)
        except OSError as error:
            pytest.skip(str(error))

    return load_or_skip
