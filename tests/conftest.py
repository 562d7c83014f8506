import pytest
from hypothesis import HealthCheck, settings

from specrunner.masking import names, shapes
from tests.support.project import Project, offline
from tests.support.warm_start import WarmStart

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--cold", action="store_true", help="Start each run of specrunner in a new interpreter.")


@pytest.fixture(scope="session", autouse=True)
def warm_start(request, tmp_path_factory):
    with offline(tmp_path_factory.getbasetemp()) as project, pytest.MonkeyPatch.context() as patch:
        warm = WarmStart(project.env)
        if not request.config.getoption("cold"):
            patch.setattr(Project, "warm_start", warm)
        yield
        warm.close()


@pytest.fixture(autouse=True)
def nothing_stays_redacted():
    """Loading a spec puts its `redact` in force for the whole process."""
    yield
    shapes.redacted.clear()
    names.redacted.clear()
    names.secrecy.cache_clear()


@pytest.fixture
def project(request, tmp_path):
    with offline(tmp_path) as project:
        if request.node.get_closest_marker("cold"):
            project.warm_start = None
        yield project


@pytest.fixture
def outside(tmp_path_factory):
    """A folder where what an agent writes can be seen, as it is not in the project."""
    return tmp_path_factory.mktemp("outside")


@pytest.fixture(scope="module")
def shared_project(tmp_path_factory):
    """For a run that several tests look at. All tests of a file go to one xdist worker, so it is made once."""
    with offline(tmp_path_factory.mktemp("shared")) as project:
        yield project
