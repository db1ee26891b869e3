"""Measurement tables: nothing is misread, and nothing is dropped in silence."""

from pathlib import Path

import pytest

from ascend_sim import UsageError, run, validate
from ascend_sim.calibration.tables import read_tables


def read(text):
    Path("t.csv").write_text(text)
    return read_tables(["t.csv"])


def test_rows_that_are_left_out_are_named():
    Path("t.csv").write_text(
        "series,command,time_us,board\n#1 board,vector_add 64,5,x\n# a remark\n#old,vector_add 64,6\n"
        "a,vector_add 64,\na,vector_add 64,0.0\na,vector_add 64,N/A\n"
    )
    found = validate("t.csv", jobs=1)
    assert found.rows.series.tolist() == ["#1 board"]
    assert [why.split(": ")[0] for why in found.to_dict()["skipped"]] == [f"t.csv:{n}" for n in (4, 5, 6, 7)]
    assert "t.csv:7: it has no time" in str(found) and "Columns not used: board" in str(found)


def test_one_series_in_several_spellings():
    rows = read(
        "series,command,time_us\n" + "".join(f"{s},vector_add 64,1\n" for s in ("a", "A", "ａ.", "b"))
    ).rows
    assert [row.series for row in rows] == ["a", "a", "a", "b"]


def test_columns_beside_the_command_are_its_options():
    Path("t.csv").write_text(
        "command,time_us,L1 tile,dtype,cores\n"
        "basic_matmul 128 128 128 --timing-only --plot a.png --json,9,64x64x64,fp32,2.0\n"
    )
    found = validate("t.csv", jobs=1)
    same = run("basic_matmul", 128, 128, 128, l1_tile="64x64x64", dtype="fp32", cores=2, timing_only=True)
    assert found.rows.predicted_us.tolist() == [same.time_us] and not found.unused_columns


@pytest.mark.parametrize(
    ("delimiter", "cells", "times"),
    [
        (";", ["18,040"], [18.04]),
        (";", ["18.040"], [18.04]),
        (";", ["1.234,5", "18,040"], [1234.5, 18.04]),
        ("\t", ["18,040", "2,5"], [18.04, 2.5]),
        (",", ['"1,234.5"', '"1,234,567"', "1 234.5", "1.234", "7 us"], [1234.5, 1234567, 1234.5, 1.234, 7]),
    ],
)
def test_times_as_spreadsheets_spell_them(delimiter, cells, times):
    lines = [f"command{delimiter}time_us", *(f"vector_add 64{delimiter}{cell}" for cell in cells)]
    assert [row.time_us for row in read("\n".join(lines)).rows] == times


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "command;time_us\nvector_add 64;1.234\nvector_add 64;2,5",
            "t.csv:2: .* decimal point or a thousands",
        ),
        (
            "command;time_us\nvector_add 64;1,234\nvector_add 64;2.5",
            "t.csv:2: .* decimal comma or a thousands",
        ),
        ("command,time_us,time_us\nvector_add 64,1,2", "two columns are named time_us"),
        ("command,time_us,tile\nvector_add 64 --tile 128,1,256", "tile is 128 in the command, and 256"),
        ("command,time_us,length\nvector_add 64,1,256", "length is 64 in the command, and 256"),
        ("command,time_us,cores\nvector_add 64,1,2.5", "cores must be a whole number"),
        ("command,time_us\nvector_add 64,-1", "must be a positive number"),
    ],
)
def test_what_could_be_read_in_two_ways_is_refused(text, message):
    with pytest.raises(UsageError, match=message):
        read(text)
