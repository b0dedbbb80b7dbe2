import gc
import os
from contextlib import nullcontext
from functools import cache
from importlib.util import find_spec
from unittest import mock

import pytest
from hypothesis import HealthCheck, settings

os.environ["OMP_NUM_THREADS"] = "1"  # the models are tiny, and tests run side by side
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"
settings.register_profile("mt", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.load_profile("mt")
HAS_CTRANSLATE2 = find_spec("ctranslate2") is not None
LONGEST_FILES = ("test_compiling.py", "test_resume.py")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["MT_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))


def pytest_collection_modifyitems(items):
    """The longest files go first, or one worker would be left with them at the end."""
    items.sort(key=lambda item: item.path.name not in LONGEST_FILES)


@pytest.fixture(scope="module", autouse=True)
def _frozen_libraries():
    """What is alive between two files is mostly libraries, which each full collection of garbage would visit again."""
    gc.collect()
    gc.freeze()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_protocol(item):
    """`--device auto` means the CPU, whose digits the tests expect. Only a test marked `cuda` sees a GPU."""
    if item.get_closest_marker("cuda"):
        return (yield)
    with (
        mock.patch("torch.cuda.is_available", return_value=False),
        mock.patch("ctranslate2.get_cuda_device_count", return_value=0) if HAS_CTRANSLATE2 else nullcontext(),
    ):
        return (yield)


def pytest_runtest_setup(item):
    import torch  # only now, as it reads OMP_NUM_THREADS

    is_rehearsed = item.config.getoption("gpu") == "cpu" and "gpu" in item.fixturenames
    if item.get_closest_marker("cuda") and not torch.cuda.is_available() and not is_rehearsed:
        if item.config.getoption("gpu") == "cuda":
            pytest.exit("torch finds no CUDA GPU. To rehearse without one: make check-gpu DEVICE=cpu", returncode=1)
        pytest.skip("needs a CUDA GPU")


def pytest_addoption(parser):
    parser.addoption("--gpu", choices=["cuda", "cpu"], help="cuda insists on a GPU, and cpu stands in for one")


@pytest.fixture(scope="session")
def gpu(request):
    """The device of a `cuda` test that can also be rehearsed."""
    return request.config.getoption("gpu") or "cuda"


@pytest.fixture
def two_threads():
    """With these, the torch engine has two workers."""
    import torch

    torch.set_num_threads(2)
    yield
    torch.set_num_threads(1)


@pytest.fixture(scope="session")
def refused():
    """Check that a command fails with one message, which holds the given words."""
    from helpers import run_mt

    def check(words, *arguments):
        result = run_mt(*arguments)
        assert (result.returncode, result.stdout) == (1, "")
        assert result.stderr.splitlines()[-1].startswith("Error: ")
        assert words in result.stderr

    return check


@pytest.fixture(scope="session")
def family(tmp_path_factory):
    """Return the folder of a family's small random model. Tests share it, so copy it before changing it."""
    import families

    return cache(lambda name: families.build(name, tmp_path_factory.mktemp(name)))


@pytest.fixture(scope="session")
def stock_family(family):
    """Return a family's model as stock `transformers` runs it."""
    import families

    return cache(lambda name: families.Stock(family(name)))


@pytest.fixture(scope="session")
def loaded_family(family):
    """Return a family's model as mt loads it."""
    from mt.storage.loading import load_model

    return cache(lambda name: load_model(family(name)))
