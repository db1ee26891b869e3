"""`atc --singleop`, for a C++ program that compiles its operators through the shell."""

import argparse
import pickle
import sys
from collections.abc import Sequence
from pathlib import Path

from ascend_sim.acl.operators import compile_ops
from ascend_sim.common.errors import UsageError
from ascend_sim.hardware.soc import Soc


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("atc", description="ascend-sim's atc compiles single operators only.")
    parser.add_argument("--singleop", required=True, help="a JSON file of operator descriptions")
    parser.add_argument("--output", required=True, help="the directory for the models")
    parser.add_argument("--soc_version", required=True, help="the chip that they are for")
    # Our one schedule keeps the operands' types and sums in fp32, so only the values that allow it are taken.
    parser.add_argument("--op_select_implmode", choices=["high_precision", "high_performance"])
    parser.add_argument("--precision_mode", choices=["must_keep_origin_dtype", "allow_fp32_to_fp16"])
    parser.add_argument("--log", choices=["null", "error", "warning", "info", "debug"], default="null")
    return parser


def main(simulated: Soc, words: Sequence[str]) -> int:
    """Return the exit status. The simulated chip is known by its name, even if it came from a file."""
    options = _parser().parse_args(words)
    soc = simulated if options.soc_version == simulated.name else options.soc_version
    try:
        paths = compile_ops(options.singleop, options.output, soc)
    except (UsageError, OSError) as error:
        print(f"atc: {error}", file=sys.stderr)
        return 1
    if options.log in ("info", "debug"):
        print(*(f"atc: wrote {path}" for path in paths), sep="\n")
    return 0


if __name__ == "__main__":
    _, soc_file, *arguments = sys.argv
    sys.exit(main(pickle.loads(Path(soc_file).read_bytes()), arguments))
