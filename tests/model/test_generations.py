"""A second generation is a folder and a SoC file, and needs no change to the shared code."""

import json
import pickle
from pathlib import Path

import pytest

import ascend_sim
from ascend_sim import arch
from ascend_sim.hardware.units import Space
from ascend_sim.lang import HardEvent, Kernel, Pipe, UsageError, uint8

SIZE = 1024
FOLDERS = Path(__file__).parent.parent / "support" / "generations"


@pytest.fixture
def toy(monkeypatch, tmp_path):
    """The toy's folder, as if it lay beside the others, and a chip of that generation."""
    monkeypatch.setattr(arch, "__path__", [*arch.__path__, str(FOLDERS)])
    (tmp_path / "toy.toml").write_text('generation = "toy"\n')
    return ascend_sim.load_soc(tmp_path / "toy.toml")


def relay(leaves_out="", mode=4):
    """One vector core reverses `x` through its mailbox and tells the cube core, which copies it to `y`."""

    class Relay(Kernel):
        def setup(self, host):
            self.x, self.y = host.input("x", SIZE, uint8), host.output("y", SIZE, uint8)
            self.between = host.workspace("between", SIZE, uint8)

        async def aiv(self, core):
            if core.sub_block_idx:
                return
            loaded, fetched = core.ub.alloc(SIZE, uint8), core.ub.alloc(SIZE, uint8)
            box = core.mailbox.alloc(SIZE, uint8)
            core.data_copy(loaded, self.x)
            core.signal(HardEvent.MTE2_MTE3)
            if leaves_out != "mail":
                core.mail(box, loaded)
            if leaves_out != "event":
                core.signal(HardEvent.MTE3_MTE2)
            core.mail(fetched, box)
            core.signal(HardEvent.MTE2_MTE3)
            core.data_copy(self.between, fetched)
            if leaves_out != "flag":
                core.cross_core_set_flag(mode, Pipe.MTE3, 0)

        async def aic(self, core):
            staged = core.l1.alloc(SIZE, uint8)
            if leaves_out != "flag":
                await core.cross_core_wait_flag(0)
            core.data_copy(staged, self.between)
            core.signal(HardEvent.MTE2_MTE3)
            core.data_copy(self.y, staged)

        def flops(self):
            return SIZE, uint8

        def reference(self, x):
            return {"y": x[::-1]}

    return Relay


def test_a_kernel_gets_right_values_through_another_memory_path_and_flag_mode(toy):
    result = ascend_sim.run(relay(), soc=toy, cores=1)
    assert result.verified and result.ok and not result.diagnostics


def test_the_time_follows_the_generations_own_constant(toy):
    slower = ascend_sim.load_soc(toy, {"mailbox.bytes_per_cycle": 4.0})
    usual, slow = (ascend_sim.run(relay(), soc=soc, cores=1).cycles for soc in (toy, slower))
    assert slow - usual == 2 * (SIZE / 4 - SIZE / 8)


@pytest.mark.parametrize(
    ("leaves_out", "kind", "where"),
    [("event", "race", "MAILBOX"), ("flag", "race", "between"), ("mail", "uninitialised", "MAILBOX")],
)
def test_faults_are_found(toy, leaves_out, kind, where):
    result = ascend_sim.run(relay(leaves_out), soc=toy, cores=1)
    assert not result.ok
    assert any(found.kind == kind and where in str(found) for found in result.diagnostics), result.diagnostics


def test_the_reports_show_the_new_memory_and_path(toy, tmp_path):
    result = ascend_sim.run(relay(), soc=toy, cores=1)
    result.save_trace(tmp_path / "trace.json")
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert "MOV_UB_TO_MAILBOX" in {event.get("name") for event in events}
    assert "MAILBOX" in result.memory_map().memories
    assert result.explanation.roofline.peak_tflops == pytest.approx(1000 * toy.chip.clock_mhz * 1e-6)
    assert pickle.loads(pickle.dumps(Space("MAILBOX"))) is Space("MAILBOX")


@pytest.mark.parametrize("mode", [2, 5])
def test_a_mode_that_the_generation_lacks_is_refused(toy, mode):
    found = ascend_sim.run(relay(mode=mode), soc=toy, cores=1).diagnostics[0]
    assert f"mode {mode}" in found.message.replace(" is ", " ") and found.remedy == "use 0 or 4"


def test_each_generation_has_its_own_calls(toy):
    def names(generation):
        return {entry.method.__name__ for entry in generation.table if hasattr(entry, "method")}

    default = arch.generation_of(ascend_sim.load_soc())
    assert names(arch.generation_of(toy)) == {"mail"} and "mail" not in names(default)


def test_cpp_is_refused_for_a_generation_without_it(toy, tmp_path):
    (tmp_path / "main.cpp").write_text("int main() {}")
    with pytest.raises(UsageError, match="cannot run on the toy chip"):
        ascend_sim.run(str(tmp_path / "main.cpp"), soc=toy)


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ('generation = "a9"', "unknown generation 'a9'; give one of a2, ascend950, toy"),
        ("generation = [2]", "unknown generation"),
        ('extends = "Ascend910B3"\nbuffers.mailbox_kib = 4', "unknown field 'buffers.mailbox_kib'"),
        ('generation = "toy"\nmailbox.bytes_per_cycle = 0', "mailbox.bytes_per_cycle = 0"),
    ],
)
def test_a_soc_file_is_held_to_its_generations_schema(toy, tmp_path, text, problem):
    (tmp_path / "chip.toml").write_text(text)
    with pytest.raises(UsageError, match=problem):
        ascend_sim.load_soc(tmp_path / "chip.toml")
