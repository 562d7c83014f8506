"""What a project lacks is named, with the one command that installs it."""

import pytest

SPEC = "{agent: 'agent.ts:agent', tests: [{name: One, input: Hi, expect: {answer: Hi}}]}"


@pytest.fixture(autouse=True)
def files(project):
    project.write("a.yaml", SPEC)
    project.write("agent.ts", 'import "left-pad";\nexport const agent = (text: string) => text;')


def test_no_node(project):
    run = project.run("a.yaml", env={"PATH": str(project.folder)})

    assert run.code == 1 and "there is no node on the PATH" in run.out and "nodejs.org" in run.out, run.out


@pytest.mark.parametrize(
    ("manifest", "lock", "command"),
    [
        ("{}", "package-lock.json", "npm install -D jiti@2"),
        ("{}", "pnpm-lock.yaml", "pnpm add -D jiti@2"),
        ('{"devDependencies": {"jiti": "^2"}}', "yarn.lock", "yarn install"),
    ],
)
def test_no_loader(project, manifest, lock, command):
    project.write("package.json", manifest)
    project.write(lock, "")

    assert f": {command}\n" in project.run("a.yaml").cases["One"].text + "\n"


def test_a_missing_package(project, packages):
    project.write("package.json", "{}")
    (project.folder / "node_modules").mkdir()
    (project.folder / "node_modules" / "jiti").symlink_to(packages / "jiti")

    assert "npm install left-pad" in project.run("a.yaml").cases["One"].text
