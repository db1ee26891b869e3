"""A build is of the code on disk. These tests stop at the preprocessed text, which decides the rest."""

import os
import re
import sys
from pathlib import Path

import pytest

from ascend_sim.cpp.building import builder
from ascend_sim.cpp.building.builder import Sources, build
from ascend_sim.cpp.building.compiler import Compiler
from ascend_sim.cpp.building.preprocessing import HOST


@pytest.fixture(autouse=True)
def only_preprocess(monkeypatch, tmp_path):
    def keep_text(self, kinds, folder):
        (folder / "text").write_text(self._preprocessor.text(HOST, self._sources.files[0]))
        (folder / "build.json").write_text(
            '{"working": {}, "entry": null, "before_launches": [], "remarks": {}}'
        )

    monkeypatch.setattr(builder._Build, "_make", keep_text)
    monkeypatch.setattr(builder, "_make_runner", lambda compiler, folder: None)
    headers = {"ascend_sim/builtins.h": ""}  # which the prelude includes
    monkeypatch.setattr("ascend_sim.cpp.building.preprocessing.generated_headers", lambda generation: headers)
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def values():
    """What each `@ VALUE` in main.cpp becomes."""
    built = build(Sources((os.path.abspath("main.cpp"),), (os.path.abspath("inc"),)))
    return re.findall(r"@ (.*)", built.libraries[0].with_name("text").read_text())


def test_each_change_to_what_was_read_or_looked_for_is_seen(monkeypatch):
    write("one/system.h", "@ 1")
    write("one/later.h", "@ 1")
    write("inc/lib/outer.h", '#define INNER "inner.h"\n#include INNER')
    write("inc/inner.h", "@ 1")
    write("inc/asks.h", '#define HAS_IT __has_include("deep/down/it.h")')
    write("old/linked.h", "@ 1")
    write("new/linked.h", "@ 2")
    Path("link").symlink_to("old")
    write(
        "main.cpp",
        '#include <system.h>\n#include <later.h>\n#include "lib/outer.h"\n#include "link/linked.h"\n'
        '#include "asks.h"\n#if HAS_IT\n@ 2\n#else\n@ 1\n#endif',
    )
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", "absent:one")
    changes = [
        lambda: write("one/system.h", "@ 2"),
        lambda: write("absent/later.h", "@ 2"),
        lambda: write("inc/lib/inner.h", "@ 2"),
        lambda: (Path("link").unlink(), Path("link").symlink_to("new")),
        lambda: write("deep/down/it.h", ""),
    ]
    assert values() == ["1"] * 5
    for done, change in enumerate(changes, 1):
        change()
        assert values() == ["2"] * done + ["1"] * (5 - done)
    monkeypatch.setenv("CPLUS_INCLUDE_PATH", "one")
    assert values() == ["2", "1", "2", "2", "2"]

    write("results.txt", "a file that nothing looked for")
    monkeypatch.setattr(Compiler, "run", None)
    assert values() == ["2", "1", "2", "2", "2"]


def test_a_question_that_a_macro_spells_is_asked_again():
    write("inc/asks.h", "#define HAS(name) __has_include(<name.h>)\n#define ASK(name) __has_include(name)")
    write("main.cpp", '#include "asks.h"\n#if ASK("made.h")\n@ 2\n#endif')
    assert values() == []
    write("made.h", "")
    assert values() == ["2"]


def test_a_file_saved_just_after_it_was_read_is_read_again(monkeypatch):
    write("inc/value.h", "@ 1")
    write("main.cpp", '#include "value.h"')
    real = f'"{sys.executable}" -m ziglang c++ "$@"'
    write("saving", f"#!/bin/sh\n{real} || exit\ncase $* in *HOST_BUILD*) echo '@ 2' > inc/value.h;; esac\n")
    Path("saving").chmod(0o755)
    monkeypatch.setenv("CXX", "./saving")
    assert values() == ["1"]
    assert values() == ["2"]


def test_a_timestamp_is_that_of_the_file():
    write("inc/unused.h", "")
    write("main.cpp", "@ __TIMESTAMP__")
    for year in (1980, 1990):
        os.utime("main.cpp", (0, (year - 1969.5) * 365 * 86400))
        assert str(year) in values()[0]
