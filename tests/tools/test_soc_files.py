from pathlib import Path

import numpy as np
import pytest

from ascend_sim import UsageError, load_soc, run, soc_names


@pytest.mark.parametrize(
    ("name", "cores", "tflops", "l2_mib"),
    [
        ("Ascend910B1", 24, 363.7, 192),
        ("ascend910b2", 24, 353.9, 192),
        ("ASCEND910B2C", 24, 353.9, 192),
        ("910B3", 20, 294.9, 192),
        ("Ascend910B4", 20, 270.3, 96),
        ("Ascend910B4-1", 20, 270.3, 168),
        ("Ascend910_9392", 24, 363.7, 192),
        ("Ascend910_9382", 24, 353.9, 192),
        ("Ascend910_9372", 20, 294.9, 192),
        ("Ascend910_9363", 20, 245.8, 168),
    ],
)
def test_the_vendors_ratings(name, cores, tflops, l2_mib):
    result = run("basic_matmul", 16, 16, 16, soc=name, timing_only=True)
    assert (result.soc.chip.cube_cores, result.soc.l2.capacity_mib) == (cores, l2_mib)
    assert result.to_dict()["peak_tflops"] == pytest.approx(tflops, abs=0.05)


@pytest.mark.parametrize("generation", ["a2"])
def test_a_generations_chips_share_the_fitted_constants(generation):
    fitted = [
        {name: value for name, value in soc.constants().items() if soc.origins[name].origin == "fitted"}
        for soc in map(load_soc, soc_names())
        if soc.generation == generation
    ]
    assert fitted[0] and all(constants == fitted[0] for constants in fitted)


@pytest.mark.parametrize("name", soc_names())
def test_a_shipped_chip_is_valid_as_a_users_file_must_be(name):
    Path(f"{name}.toml").write_text(f'extends = "{name}"')
    checked, shipped = load_soc(f"{name}.toml"), load_soc(name)
    assert checked == shipped
    assert repr(checked) == repr(shipped)  # 1800 is not 1800.0


def test_changes_may_be_numpys_numbers():
    assert repr(load_soc(None, {"hbm.tb_per_s": np.float32(2)}).hbm.tb_per_s) == "2.0"


def test_the_default_chip(monkeypatch):
    assert load_soc().name == "Ascend910B3"
    monkeypatch.setenv("SOC_VERSION", "Ascend910B1")
    assert load_soc().name == "Ascend910B1"


@pytest.mark.parametrize(
    "text",
    [
        'extends = "Ascend910B3"\n[buffers]\nl1_kib = 1024\n',
        '\ufeffExtends = " ascend910b3 "\r\n\r\n[ Buffers ]\r\n  L1_KiB = 1024  # twice\r\n',
        'format = 1\nextends = "910B3"\nbuffers.l1_kib = { value = 1024, origin = "assumed" }\n',
    ],
)
def test_what_if_l1_were_twice_as_large(text):
    Path("big.toml").write_bytes(text.encode())
    assert load_soc("big.toml").constants() == load_soc().constants() | {"buffers.l1_kib": 1024}
    result = run("basic_matmul", 128, 256, 512, l1_tile="128x256x512", soc="big.toml")
    assert result.verified and "this chip" in result.trust
    with pytest.raises(UsageError, match="L1 needs"):
        run("basic_matmul", 128, 256, 512, l1_tile="128x256x512")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("buffers.l1_kb = 1024", "did you mean 'buffers.l1_kib'"),
        ("l1_kib = 1024", "did you mean 'buffers.l1_kib'"),
        ("buffers.l1_kib = -1", "buffers.l1_kib = -1: input should be greater than 0"),
        ('chip.clock_mhz = "fast"', "chip.clock_mhz"),
        ("chip.clock_mhz = nan", "chip.clock_mhz"),
        ("buffers.l1_kib = 1.5", "valid integer"),
        ("chip.clock_mhz = true", "valid number"),
        ("hbm.efficiency = 1.1", "less than or equal to 1"),
        ("l2.line_bytes = 64", "128, 256 or 512"),
        ('chip.clock_mhz = { value = 1, origin = "guessed" }', "'fitted' or 'assumed'"),
        ('chip.clock_mhz = { value = 1, sorce = "" }', "did you mean 'source'"),
        ("format = 2", "this release reads format 1"),
        ("[chip", "not valid TOML"),
    ],
)
def test_bad_files(ascend_sim, line, message):
    Path("bad.toml").write_text(f'extends = "Ascend910B3"\n{line}\n')
    assert message in ascend_sim("run vector_add 16 --soc bad.toml", 2).stderr


@pytest.mark.parametrize(
    ("text", "message"), [('extends = "own.toml"', "leads back"), ("", "start the file with")]
)
def test_bad_chains(text, message):
    Path("own.toml").write_text(text)
    with pytest.raises(UsageError, match=message):
        load_soc("own.toml")


def test_a_file_without_extends_may_omit_constants_that_have_a_default(tmp_path):
    constants = load_soc("Ascend910B3").constants()
    wanted = constants.pop("vector.repeat_cycles.gather_32")
    path = tmp_path / "whole.toml"
    lines = [f"{name} = {value}" for name, value in constants.items()]
    path.write_text("\n".join(["format = 1", 'based_on = "Ascend910B3"', *lines]))
    assert load_soc(path).vector.repeat_cycles.gather_32 == wanted
