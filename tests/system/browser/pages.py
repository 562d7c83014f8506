"""Finds things in the report, as its reader would."""

ADDRESS = "http://127.0.0.1/report.html"
JENKINS_POLICY = "sandbox allow-same-origin; default-src 'none'; img-src 'self'; style-src 'self'"


def listed(page):
    return page.locator(".test.shown > summary .name")


def row(page, name):
    """The test or the gate of that name."""
    return page.locator(".test, .gate").filter(has=page.locator("summary .name").get_by_text(name, exact=True))


def opened(page, name):
    return open_up(row(page, name))


def open_up(details):
    if details.get_attribute("open") is None:
        details.locator("summary").first.click()
    return details
