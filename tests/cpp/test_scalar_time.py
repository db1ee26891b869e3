"""A C++ kernel's own arithmetic takes time on the scalar unit."""

from pathlib import Path

from ascend_sim import run, validate
from ascend_sim.cpp.building.counting import add_counting

SOURCE = Path(__file__).with_name("arithmetic.cpp")


def test_a_loop_costs_its_instructions():
    short, long = (run(str(SOURCE), rounds, l2="cold-data", timing_only=True) for rounds in (1000, 3000))
    each = (long.cycles - short.cycles) / 2000 / short.soc.scalar.code_cycles
    assert 3 <= each <= 6, "a shift, an xor and a multiply, and at most three to close the loop"
    assert run(str(SOURCE), 3000, l2="cold-data").cycles == long.cycles


def test_a_long_loop_is_not_long_code():
    def fetching(rounds):
        cold, warm = (run(str(SOURCE), rounds, l2=l2, timing_only=True) for l2 in ("cold", "cold-data"))
        return cold.cycles - warm.cycles

    assert abs(fetching(1000) - fetching(50_000)) <= 1


def test_forwarding_is_not_counted():
    module = Path("kernel.ll")
    module.write_text("""define void @kernel(ptr %0, i32 %1) {
  %3 = alloca { i32, i32 }, align 4
  %4 = call i1 @ascend_sim_probe(ptr @name)
  %5 = load i32, ptr %0, align 4
  store i32 %5, ptr %3, align 4
  %6 = mul i32 %1, 48
  %7 = add i32 %6, 16
  %8 = getelementptr inbounds i8, ptr %3, i64 4
  store i32 %7, ptr %8, align 4
  call void @_ZN10ascend_sim4TellIvEEv(ptr %3)
  ret void
}
""")
    add_counting([module])
    added = [line.split()[-1] for line in module.read_text().splitlines() if "%counted" in line.split("=")[0]]
    assert [count for count in added if count.isdigit()] == ["2", "1"], "the multiply and the add; the return"


def test_a_table_names_a_program():
    time = run(str(SOURCE), 1000, soc="Ascend910B1", timing_only=True).time_us
    Path("t.csv").write_text(f"command,soc,time_us\n{SOURCE} --timing-only -- 1000 --json,910B1,{time / 2}\n")
    (row,) = validate("t.csv", jobs=1).rows.itertuples()
    assert row.predicted_us == time and row.command.endswith("--soc=910B1 -- 1000 --json")
