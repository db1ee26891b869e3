"""`ascend-sim list`."""

import json

import click

from ascend_sim.cli.shared import json_option

_COLUMNS = {
    "cube_cores": "AIC",
    "vector_cores": "AIV",
    "clock_mhz": "MHz",
    "l2_mib": "L2 MiB",
    "hbm_gib": "HBM GiB",
    "hbm_tb_per_s": "HBM TB/s",
}


@click.command("list")
@json_option
def list_command(as_json: bool) -> None:
    """List the built-in kernels and chips."""
    from ascend_sim.analysis.document import Document
    from ascend_sim.arch import generation_named, generation_names
    from ascend_sim.arch.catalog import load_soc, soc_names
    from ascend_sim.jobs.arguments import as_flag, parameters, positional_names, usage_of
    from ascend_sim.jobs.catalog import find_kernel, kernel_names

    kernels = [
        {
            "name": kernel.name,
            "arguments": usage_of(kernel),
            "options": [as_flag(name) for name in parameters(kernel) if name not in positional_names(kernel)],
            "description": kernel.__doc__,
        }
        for kernel in map(find_kernel, kernel_names())
    ]
    socs = [
        {
            "name": soc.name,
            "cube_cores": soc.chip.cube_cores,
            "vector_cores": soc.vector_cores,
            "clock_mhz": soc.chip.clock_mhz,
            "l2_mib": soc.l2.capacity_mib,
            "hbm_gib": soc.hbm.capacity_gib,
            "hbm_tb_per_s": soc.hbm.tb_per_s,
            "generation": soc.generation,
        }
        for soc in map(load_soc, soc_names())
    ]
    if as_json:
        click.echo(json.dumps({"kernels": kernels, "socs": socs}, indent=2))
        return
    document = Document("Kernels")
    for kernel in kernels:
        lines = [
            f"{kernel['name']} {kernel['arguments']}",
            kernel["description"],
            " ".join(kernel["options"] or []),
        ]
        document.paragraph("\n    ".join(str(line) for line in lines if line))
    for name in generation_names():
        generation, own = generation_named(name), [soc for soc in socs if soc["generation"] == name]
        aliases = f" ({' and '.join(generation.aliases)} stand for {generation.usual_chip})"
        document.paragraph(generation.architecture.name + aliases * bool(generation.aliases))
        rows = [[str(soc["name"]), *(f"{soc[key]:g}" for key in _COLUMNS)] for soc in own]
        document.table(["Chip", *_COLUMNS.values()], rows, "lrrrrrr")
    click.echo(document.text())
