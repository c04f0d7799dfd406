import gc
import os
import re
import shutil
import tempfile

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers
from hypothesis.internal.constants_ast import Constants

settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=100)
settings.load_profile("seeded")
# It would also draw on constants in whichever of our modules a worker has imported, so no two runs would be alike.
providers._get_local_constants = Constants

# Keys, addresses and proxies of whoever runs the tests must not reach the product.
FOREIGN = re.compile(
    r"(ANTHROPIC|OPENAI|GOOGLE|GEMINI|OLLAMA|AZURE|SLACK|DISCORD|TELEGRAM|LINE|TWILIO|GATEHOUSE)_.*|.*_API_KEY",
    re.IGNORECASE,
)
for name in filter(FOREIGN.fullmatch, list(os.environ)):
    del os.environ[name]
NO_USER_CONFIG = tempfile.TemporaryDirectory()
os.environ["XDG_CONFIG_HOME"] = NO_USER_CONFIG.name
os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1,localhost"
gc.set_threshold(20_000)  # as the daemon does: the usual one spends a sixth of the time walking the libraries


@pytest.fixture(scope="session")
def anyio_backend():
    return "asyncio"


@pytest.fixture(scope="session")
def program():
    """Finds a program that a test needs. Without it the test is skipped, but in CI it fails."""

    def find(name):
        if path := shutil.which(name):
            return path
        return (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{name} is not installed")

    return find


@pytest.fixture(autouse=True)
def _collect_the_last_tests_garbage():
    """So that a socket that a test leaves open fails the very next one, and not one that comes minutes later.

    Freezing what survives keeps each collection down to one test's objects.
    """
    gc.collect()
    gc.freeze()
