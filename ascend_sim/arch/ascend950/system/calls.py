"""Each lowering of this family, under its name on the core."""

from ascend_sim.arch.ascend950.system import atomics, cross_core, mailbox, mutex, state


class SystemCalls:
    """Synchronisation and the scalar unit."""

    cross_core_set_flag = cross_core.cross_core_set_flag
    cross_core_wait_flag = cross_core.cross_core_wait_flag
    wait_event = cross_core.wait_event
    sync_all = cross_core.sync_all
    mutex_lock = mutex.mutex_lock
    mutex_unlock = mutex.mutex_unlock
    alloc_mutex_id = mutex.alloc_mutex_id
    release_mutex_id = mutex.release_mutex_id
    atomic_add = atomics.atomic_add
    atomic_max = atomics.atomic_max
    atomic_min = atomics.atomic_min
    atomic_exch = atomics.atomic_exch
    atomic_cas = atomics.atomic_cas
    init_soc_state = state.init_soc_state
    get_runtime_ub_size = state.get_runtime_ub_size
    get_system_cycle = state.get_system_cycle
    reset_ctrl_spr = state.reset_ctrl_spr
    nop = state.nop
    mark_stamp = state.mark_stamp
    get_ssbuf_base_addr = mailbox.get_ssbuf_base_addr
    check_local_memory_ia = state.check_local_memory_ia
