"""Every PE runs the same tests with the same seeds, so each knows all PEs' arguments and the right result."""

import os

import kinds
import numpy as np
import pytest

import scree


def pytest_addoption(parser):
    parser.addoption("--seeds", type=int, default=20, help="how many random cases each property gets")


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("seeds")))
    if "kind" in metafunc.fixturenames:
        on_gpu = os.environ.get("SCREE_BACKEND") == "cuda"
        names = [name for name in kinds.KINDS if on_gpu or name not in kinds.ON_GPU]
        metafunc.parametrize("kind", names, indirect=True)


def pytest_terminal_summary(terminalreporter):
    for reason in sorted({report.longrepr[2] for report in terminalreporter.stats.get("skipped", [])}):
        terminalreporter.write_line(f"skipped: the cases for which {reason.removeprefix('Skipped: ')}")


@pytest.fixture(scope="session")
def rt():
    with scree.Runtime() as runtime:
        yield runtime


@pytest.fixture
def rng(seed):
    return np.random.default_rng(seed)


@pytest.fixture
def kind(request, rt):
    """A function that makes one kind of array from NumPy's."""
    if reason := kinds.why_absent(request.param):
        pytest.skip(reason)
    maker, library = kinds.KINDS[request.param]

    def make(numbers):
        return maker(np.asarray(numbers), rt)

    make.library = library
    return make
