"""Headless Chromium, and the report of the specs in `shop/`."""

import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import sync_playwright

from tests.support.project import offline
from tests.system.browser.pages import ADDRESS


@pytest.fixture(scope="session")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "google-chrome", "chromium-browser"))))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--host-resolver-rules=MAP * ~NOTFOUND"])


@pytest.fixture
def visit(browser):
    """Opens a page, which is served without a socket. It must ask for nothing else, and raise no error or dialog."""
    requests, troubles, pages = [], [], []

    def open_page(html, policy=None, at=ADDRESS, **options):
        page = browser.new_page(**options)
        pages.append(page)
        headers = {"Content-Type": "text/html"} | ({"Content-Security-Policy": policy} if policy else {})
        page.route("**/*", lambda route: route.fulfill(body=html, headers=headers))
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: troubles.append(error))
        page.on("dialog", lambda dialog: (troubles.append(dialog.message), dialog.dismiss()))
        page.goto(at, timeout=300_000)
        return page

    yield open_page
    for page in pages:
        page.close()
    assert ({urlsplit(url).path for url in requests}, troubles) == ({urlsplit(ADDRESS).path}, [])


@pytest.fixture(scope="session")
def report(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    shutil.copytree(Path(__file__).parent / "shop", folder, dirs_exist_ok=True)
    with offline(folder) as project:
        assert project.run("steady.yaml", "--update").code == 0
        run = project.run(".", "--html", "report.html", "--min-coverage", "90%", env={"REFUND_DAYS": "sixty"})
    assert run.code == 1, run.out
    return (folder / "report.html").read_text(encoding="utf-8")
