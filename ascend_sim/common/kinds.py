"""The kinds of diagnostic, in the groups of docs/checks.md. `--allow` takes these."""

# fmt: off
KINDS = frozenset({
    "race", "overlap", "out_of_bounds", "alignment", "uninitialised", "fractal_stride", "stale_scalar",
    "stale_load", "false_sharing", "shared_global",

    "deadlock", "double_set", "flag_overflow", "state_at_exit", "event_ids", "mutex_misuse",

    "illegal_instruction", "field_range", "ignored_parameter", "no_effect", "unexpected_result",
    "unset_register", "atomic_type", "matmul_tiling", "small_scratch",

    "use_after_free", "double_free", "never_freed", "queue_empty", "queue_full", "queue_misuse",

    "mismatch", "not_finite",

    "assertion", "trap", "watched_access", "format", "missing_await", "exception", "crash",
    "division_by_zero", "undefined_behaviour", "unset_variable", "narrowing", "not_for_device", "limit",

    "acl_error", "invalid_handle", "copy_kind", "unsynchronised", "not_simulated",
})
# fmt: on
