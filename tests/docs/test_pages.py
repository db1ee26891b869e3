"""Runs each page's blocks in order. A block that begins with `# name.ext` or `// name.ext` is a file."""

import re
from operator import attrgetter
from pathlib import Path
from types import SimpleNamespace

import click
import pytest
from support import ROOT

from ascend_sim import blocks, lang, load_soc, run
from ascend_sim.cli.run import run_command

PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").glob("*.md"))]
# Each Chinese page, with its English one.
TRANSLATIONS = {
    ROOT / "README.zh.md": ROOT / "README.md",
    **{page: ROOT / "docs" / page.name for page in sorted((ROOT / "docs/zh").glob("*.md"))},
}


def blocks_of(page):
    return re.findall(
        r"^```(python|sh|toml|csv|cpp)\n(.*?)^```", page.read_text("utf-8"), re.DOTALL | re.MULTILINE
    )


# test_tutorial.py follows the tutorial.
@pytest.mark.parametrize(
    "page", [x for x in PAGES if blocks_of(x) and x.stem != "tutorial"], ids=attrgetter("name")
)
def test_snippets_and_commands_run(page, ascend_sim):
    names = {"__name__": "__main__"}
    for language, text in blocks_of(page):
        if file := re.match(r"(?:#|//) (\w+\.\w+)(, continued)?\n", text):
            with Path(file[1]).open("a", encoding="utf-8") as written:
                written.write(text)
        elif language == "python":
            exec(text, names)
        else:
            for line in text.splitlines():
                assert line.startswith("ascend-sim "), "other programs belong in a console block"
                ascend_sim(line.removeprefix("ascend-sim "))


@pytest.mark.parametrize("page", [*PAGES, *TRANSLATIONS], ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    for path, anchor in re.findall(r"\]\(([^)#:]*)#?([^):]*)\)", page.read_text("utf-8")):
        target = page.parent / path if path else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", text).lower().replace(" ", "-") for text in headings]


def test_the_readme_leads_to_every_page():
    readme = PAGES[0].read_text("utf-8")
    pages = [*PAGES[1:], *(ROOT / "notebooks").glob("*.ipynb")]
    assert not [page.name for page in pages if f"]({page.relative_to(ROOT)})" not in readme]


def untranslated_parts(page):
    text, fenced = page.read_text("utf-8"), re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
    prose = fenced.sub("", text)
    return {
        "blocks": fenced.findall(text),
        "commands and options": set(re.findall(r"`((?:ascend-sim |pip |-)[^`]*)`", prose)),
        "headings": re.findall(r"^#+(?= )", prose, re.MULTILINE),
        "rows of each table": [rows.count("\n") for rows in re.findall(r"(?:^\|.*\n)+", prose, re.MULTILINE)],
    }


@pytest.mark.parametrize(("chinese", "english"), TRANSLATIONS.items(), ids=attrgetter("name"))
def test_a_translation_keeps_step_with_its_page(chinese, english):
    assert untranslated_parts(chinese) == untranslated_parts(english), f"bring {chinese} up to date"
    assert "本页由模型翻译" in chinese.read_text("utf-8"), "it must say that it is model-translated"
    assert f"]({chinese.relative_to(english.parent)})" in english.read_text("utf-8")


def test_every_option_and_json_key_of_run_is_described():
    named = set(re.findall(r"(?<=`)[\w-]+", (ROOT / "docs/command-line.md").read_text("utf-8")))
    shown = [each for each in run_command.params if isinstance(each, click.Option) and not each.hidden]
    options = {name for option in shown for name in option.opts}
    result = run("vector_add", 64, timing_only=True).to_dict()
    assert not {*options, *result, *result["explanation"], *result["interval"]} - named


def test_our_side_of_the_name_map_exists():
    exported = {name: getattr(module, name) for module in (lang, blocks) for name in module.__all__}
    public = SimpleNamespace(**exported, core=lang.Core)
    rows = re.findall(r"^\|[^|]*\|([^|]*)\|", (ROOT / "docs/names.md").read_text("utf-8"), re.MULTILINE)
    names = set(re.findall(r"`(?:await )?(\w+(?:\.\w+)?)[(`]", " ".join(rows)))
    on_instances = {"core.block_idx", "core.block_num", "core.sub_block_idx", "core.sub_block_num", "b"}
    assert len(names) > 90 and all(attrgetter(name)(public) is not None for name in names - on_instances)


@pytest.mark.parametrize("soc", ["Ascend910B3", "Ascend950"])
def test_every_fitted_constant_is_explained(soc):
    fitted = {name for name, entry in load_soc(soc).origins.items() if entry.origin == "fitted"}
    assert fitted <= set(re.findall(r"`([\w.]+)`", (ROOT / "docs/soc-files.md").read_text("utf-8")))
