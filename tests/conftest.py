import os
import signal
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

lazy from pannier.kernels.runtime.signatures import signatures

settings.register_profile(
    "quick",
    max_examples=int(os.environ.get("PANNIER_EXAMPLES", "60")),
    derandomize=True,
    deadline=None,
    database=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("quick")
CHECKED = {}


@pytest.fixture(scope="session")
def real_data():
    """The folder of public data sets, which the repository does not hold."""
    if not os.environ.get("PANNIER_DATA"):
        pytest.skip("PANNIER_DATA is not set")
    return Path(os.environ["PANNIER_DATA"])


def pytest_collection_modifyitems(items):
    # The cluster then idles beside no other test, and its workers find the kernels compiled.
    items.sort(key=lambda item: item.path.is_relative_to(Path(__file__).with_name("cluster")))


def pytest_runtest_setup(item):
    if item.get_closest_marker("compiled") and os.environ.get("NUMBA_DISABLE_JIT") == "1":
        pytest.skip("too slow without the JIT")


def pytest_configure(config):
    config.addinivalue_line("markers", "compiled: needs the JIT")
    # A shell starts a background job with SIGINT ignored, and the tests of Ctrl-C would wait for ever.
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def only_kernels_that_ship():
    """A kernel that is called with types that its annotations lack would be compiled on a user's machine."""
    yield
    for name, kernel in getattr(sys.modules.get("pannier.kernels.runtime.jit"), "KERNELS", {}).items():
        if name.startswith("pannier.") and len(kernel.overloads) > CHECKED.get(name, 0):
            CHECKED[name] = len(kernel.overloads)
            assert set(kernel.overloads) <= set(signatures(kernel)), (
                f"{name} needs a signature that is not built"
            )
