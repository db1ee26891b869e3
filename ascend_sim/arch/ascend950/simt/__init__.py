"""SIMT: threads that a vector core runs in warps. cpp/runner/simt_*.h run them natively."""
