import os

import pytest
from hypothesis import HealthCheck, settings

os.environ["OMP_NUM_THREADS"] = "1"  # the models are tiny, and tests run side by side
os.environ["HF_HUB_OFFLINE"] = "1"
os.environ["HF_UPDATE_DOWNLOAD_COUNTS"] = "0"
settings.register_profile("mt", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck))
settings.load_profile("mt")


@pytest.fixture(scope="session", autouse=True)
def _private_cache(tmp_path_factory):
    os.environ["MT_CACHE_DIR"] = str(tmp_path_factory.mktemp("cache"))
