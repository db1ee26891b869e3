"""The Ascend 950 has its own constants, fit and interval, and stays close to the times published for it."""

from pathlib import Path

import pytest
from support import ROOT

from ascend_sim import UsageError, calibrate, load_soc, run, soc_names, tune, validate
from ascend_sim.calibration.tables import read_tables
from ascend_sim.lang import Kernel, float32

TABLES = ROOT / "benchmarks" / "ascend950"
PR, DT, A2 = "Ascend950PR_9589", "Ascend950DT_9581", "Ascend910B3"


def errors_of(table, wanted, monkeypatch):
    """Of the rows whose lines have one of these pieces."""
    header, *rows = (line for line in (TABLES / table).read_text().splitlines() if line[0] != "#")
    chosen = Path("chosen.csv").resolve()
    chosen.write_text("\n".join([header, *(row for row in rows if any(piece in row for piece in wanted))]))
    monkeypatch.chdir(ROOT)
    return validate(chosen, jobs=1).rows.error.abs()


@pytest.mark.parametrize(
    ("table", "wanted", "count"),
    [
        ("launches.csv", ["Empty"], 5),
        ("copies.csv", ["ToUb 12288 12287", "ToL1 12288 12288 64 256", "--tile 21760", "ScalarAdd"], 4),
        ("matmuls.csv", ["Swizzled 2208 2048 512", "Swizzled 1024 1024", "Windowed 2048"], 4),
        pytest.param("vector_unit.csv", ["gelu", "add_"], 14, marks=pytest.mark.slow),
    ],
)
def test_published_times(table, wanted, count, monkeypatch):
    errors = errors_of(table, wanted, monkeypatch)
    assert len(errors) == count and errors.max() < 0.15 and errors.mean() < 0.07


def test_a_chain_of_register_calls_takes_its_published_time():
    """asc-devkit's GELU keeps the vector unit busy for 66.3 µs in 128 functions. Its ports alone allow 40."""

    class Gelu(Kernel):
        def setup(self, host):
            pass

        async def aiv(self, core):
            x, y = (core.ub.alloc(8192, float32) for _ in range(2))
            with core.vector_function() as vf:
                for at in range(0, 8192, 64):
                    mask, value = vf.mask(float32), vf.load(x[at:])
                    cube = vf.muls(vf.mul(vf.mul(value, value, mask), value, mask), 0.04, mask)
                    power = vf.exp(vf.muls(vf.add(value, cube, mask), -1.6, mask), mask)
                    vf.store(y[at:], vf.div(value, vf.adds(power, 1.0, mask), mask), mask)

    busy = run(Gelu, soc=PR, cores=1, timing_only=True).pipes["aiv_vec"]
    assert 128 * busy == pytest.approx(66.3, rel=0.08)


@pytest.mark.slow
def test_every_row_of_its_tables_is_read(monkeypatch):
    """Reading a row builds its program."""
    monkeypatch.chdir(ROOT)
    for table in TABLES.glob("*.csv"):
        lines = [line for line in table.read_text().splitlines() if not line.startswith("#")]
        read = read_tables([table], None)
        assert not read.skipped and len({row.place for row in read.rows}) == len(lines) - 1


def test_the_fit_starts_from_the_constants_that_it_writes():
    shipped = [name for name, origin in load_soc(PR).origins.items() if origin.origin == "fitted"]
    assert len(shipped) == (TABLES / "starting_values.toml").read_text().count('origin = "fitted"') <= 15


def test_no_measurement_of_atlas_a2_poses_as_its_own():
    own, other = load_soc(PR), load_soc(A2)
    for name, value in other.constants().items():
        if other.origins[name].origin in ("measured", "fitted") and own.constants().get(name) == value:
            assert own.origins[name].origin == "assumed", name
    words = {run("basic_matmul", 512, 512, 4096, soc=soc, timing_only=True).trust for soc in (PR, A2)}
    assert sum("fp16 and int8 matmuls" in each for each in words) == 1


def test_a_part_that_nobody_timed_has_a_wider_interval():
    measured, other = (run("vector_add", 2**22, soc=soc, timing_only=True) for soc in (PR, DT))
    assert "this chip" in other.trust and "this chip" not in measured.trust
    assert other.interval.half_width > 1.3 * measured.interval.half_width


def test_rows_need_only_begin_a_sector():
    """On Atlas A2, rows 4736 B apart are cut into small requests. An odd pitch is slow on both."""

    def unaligned_us(n, soc):
        result = run("basic_matmul", 512, n, 1024, soc=soc, timing_only=True)
        return result.explanation.parts["unaligned_loads"]

    assert unaligned_us(2368, PR) == 0 < min(unaligned_us(2368, A2), unaligned_us(2367, PR))


def test_the_names_of_its_parts():
    assert {load_soc(name).name for name in ("Ascend950", "ascend950pr", "950")} == {PR}
    assert sum(name.startswith("Ascend950") for name in soc_names()) == 35
    with pytest.raises(UsageError, match="did you mean 'Ascend950DT_"):
        load_soc("Ascend950DT")


def test_a_board_is_fitted_as_its_own_generation():
    slow = load_soc(PR, {"hbm.latency_cycles": 800})
    times = {
        n: run("vector_add", n, stages=1, cores=1, soc=slow, timing_only=True).time_us for n in (2**15, 2**18)
    }
    rows = [f"vector_add {n} --stages 1 --cores 1,{PR},{time}" for n, time in times.items()]
    Path("board.csv").write_text("\n".join(["command,soc,time_us", *rows]))
    calibration = calibrate("board.csv", jobs=1)
    calibration.save("board.toml")
    assert load_soc("board.toml").based_on == PR and calibration.fitted.score < calibration.before.score / 3
    with pytest.raises(UsageError, match="one generation of chips at a time"):
        calibrate("board.csv", soc=A2, jobs=1)


def test_a_sweep_uses_its_buffers_its_spelling_and_its_margin():
    options = {"l1_tile": [(256, 256, 128)], "l0_tile": [(256, 256, 64)], "swizzle": "3,0", "check": False}
    sweep = tune("basic_matmul", 512, 512, 256, soc=[PR, A2], jobs=1, **options)
    assert list(sweep.best.soc) == [PR] and "L0C needs" in sweep.rejected.reason[0]
    assert "tla::Shape<tla::Int<256>" in sweep.catlass() and "that margin is assumed" in str(sweep)


def test_the_memory_map_shows_a_vector_function_in_the_tiles_that_it_touches():
    class Add(Kernel):
        def setup(self, host):
            pass

        async def aiv(self, core):
            x, _, y, z = (core.ub.alloc(64, float32) for _ in range(4))
            with core.vector_function() as vf:
                mask = vf.mask(float32)
                vf.store(z, vf.add(vf.load(x), vf.load(y), mask), mask)

    tiles = run(Add, soc=PR, cores=1, timing_only=True).memory_map().to_dict()["UB"]["allocations"]
    assert [tile["touched"] for tile in tiles] == [256, 0, 256, 256] and tiles[3]["lifetimes_us"]
