"""Every example in the README and the manual runs, and every public name has one."""

import doctest
import inspect
import re
import shlex
import shutil
from pathlib import Path

import pytest

import pannier
from pannier.cli import main

REPOSITORY = Path(__file__).parents[1]
PAGES = sorted([*REPOSITORY.glob("*.md"), *REPOSITORY.glob("docs/*.md")])


def blocks(page, language):
    return re.findall(
        rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.MULTILINE | re.DOTALL
    )


@pytest.fixture
def folder(tmp_path, monkeypatch):
    shutil.copytree(REPOSITORY / "examples", tmp_path / "examples")
    monkeypatch.chdir(tmp_path)


@pytest.mark.compiled
@pytest.mark.usefixtures("folder")
@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_examples_run(page):
    assert not blocks(page, "python"), "write Python examples as pycon, so that they run"
    examples = doctest.DocTestParser().get_doctest(
        "\n".join(blocks(page, "pycon")), {}, page.name, str(page), 0
    )
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(examples).failed == 0
    for line in re.findall(r"(?:^|\.venv/bin/)pannier (.*)", "".join(blocks(page, "sh")), re.MULTILINE):
        with pytest.raises(SystemExit) as stop:
            main(shlex.split(line))
        assert stop.value.code == 0, line


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


def public_objects():
    for module in (pannier, pannier.datasets, pannier.plot):
        for name in module.__all__:
            found = getattr(module, name)
            if inspect.isfunction(found) or inspect.isclass(found):
                yield name, found


def test_every_public_name_has_an_example_and_is_in_the_manual():
    manual = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    names = dict(public_objects())
    assert len(names) > 40
    assert [name for name, found in names.items() if ">>>" not in (found.__doc__ or "")] == []
    assert [name for name in names if not re.search(rf"\b{name}\b", manual)] == []
