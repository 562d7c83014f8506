import pytest

from tests.support.langsmith_server import LangSmithServer


@pytest.fixture
def server():
    with LangSmithServer() as server:
        yield server
