"""Random calls on queues, legal and not, give the same ops, results and faults in Python and in C++."""

import inspect
import random
import re
import struct
from pathlib import Path

import pytest
from support.tampering import IssueLog, observing

import ascend_sim as sim
from ascend_sim.arch.a2.queues import faults
from ascend_sim.common.errors import KernelError
from ascend_sim.hardware.units import Space
from ascend_sim.lang import HardEvent, Kernel, TBuf, TBufPool, TPipe, TQue, TQueBind, TQueConfig, float16
from ascend_sim.lang import TPosition as At
from ascend_sim.layout.layout import packed
from ascend_sim.layout.region import Allocation
from ascend_sim.layout.tensor import Tensor

SOURCE = Path(__file__).parent / "programs" / "queue_scripts.cpp"
ACTIONS = re.findall(r"\w+", re.search(r"enum Action : int32_t \{(.*?)\}", SOURCE.read_text(), re.S)[1])
LONGEST = 160
OFTEN = {"ALLOC": 12, "EN_QUE": 14, "DE_QUE": 10, "FREE": 14, "DE_QUE_IN_PLACE": 6, "RESET": 0.2, "INIT": 0.2}
OFTEN |= {"DESTROY": 0.2, "INIT_QUEUE": 2, "INIT_POOL": 2, "PLACE_QUEUE": 0.3, "RESET_POOL": 0.5}
ON_VECTOR_CORES = ("SPILL", "REDUCE")
EVENTS = (HardEvent.V_S, HardEvent.V_MTE3, HardEvent.M_MTE1)
# A script cannot make these: the first is C++'s alone, and the others need a pool of the user's own.
OUT_OF_REACH = {"no_pipe", "not_a_pool", "require_buffer_index"}


class Objects:
    """As in the C++ file."""

    def __init__(self, core, gm):
        self.core, self.gm, self.said = core, gm, []
        self.pipe = TPipe(core)
        self.pools = [TBufPool(At.VECCALC, 4), TBufPool(At.VECCALC, 4), TBufPool(At.A1, 2)]
        self.queues = [
            TQue(At.VECIN, 2),
            TQue(At.VECOUT, 1),
            TQueBind(At.VECIN, At.VECOUT, 0),
            TQue(At.A1, 1),
        ]
        self.queues.append(TQue(At.VECIN, 1, TQueConfig(buffer_len=64, buffer_number=2)))
        self.scratch = TBuf()
        self.held = [Tensor(Allocation(Space.UB, 0, 512), float16, packed(256), 0)] * 4

    def take(self, action, which, allocator, place, a, b):
        pipe, queue, pool, event = self.pipe, self.queues[which], self.pools[which % 3], EVENTS[which % 3]
        allocator, held = [pipe, *self.pools][allocator], self.held[place]
        giving_tensors = {
            "ALLOC": lambda: queue.alloc_tensor(float16),
            "DE_QUE": lambda: queue.de_que(float16),
            "DE_QUE_STAGED": lambda: queue.de_que(float16, At.VECOUT, At.GM),
            "GET": lambda: self.scratch.get(float16),
            "GET_PART": lambda: self.scratch.get_with_offset(float16, a, b),
            "POP_STACK": lambda: pipe.pop_stack_buffer(float16),
        }
        giving_numbers = {
            "COUNT": queue.get_tensor_count_in_que,
            "VACANT": queue.vacant_in_que,
            "HAS_TENSOR": queue.has_tensor_in_que,
            "HAS_IDLE": queue.has_idle_buffer,
            "STATE": lambda: queue.get_state(held),
            "POOL_ADDRESS": pool.get_cur_addr,
            "FETCH_ID": lambda: pipe.fetch_event_id(event),
        }
        others = {
            "EN_QUE": lambda: queue.en_que(held),
            "EN_QUE_STAGED": lambda: queue.en_que(held, At.VECOUT, At.GM),
            "DE_QUE_IN_PLACE": lambda: queue.de_que(held),
            "FREE": lambda: queue.free_tensor(held),
            "FREE_ALL": queue.free_all_event,
            "INIT_QUEUE": lambda: allocator.init_buffer(queue, a, b),
            "PLACE_QUEUE": lambda: allocator.init_buffer(queue, (b, 64), (b + 64, 64)),
            "INIT_AS_BUFFER": lambda: allocator.init_buffer(queue, b),
            "INIT_BUFFER": lambda: allocator.init_buffer(self.scratch, b),
            "PLACE_BUFFER": lambda: allocator.init_buffer(self.scratch, (b, 32 * a)),
            "INIT_POOL": lambda: allocator.init_buf_pool(pool, 4 * b),
            "SHARE_POOL": lambda: allocator.init_buf_pool(pool, b, self.pools[0]),
            "RESET_POOL": pool.reset,
            "MOVE_POOL": lambda: pool.set_cur_addr(b // 32 * 32),
            "ALLOC_ID": lambda: [self.said.append(pipe.alloc_event_id(event)) for _ in range(a)],
            "RELEASE_ID": lambda: pipe.release_event_id(event, a),
            "RESET": pipe.reset,
            "DESTROY": pipe.destroy if a % 2 else pipe.destroy_without_pipe_all,
            "INIT": pipe.init,
            "SPILL": lambda: (pipe.init_spm_buffer(self.gm, 512), pipe.write_spm_buffer(held, 16)),
            "REDUCE": lambda: self.core.reduce_max(held, held, held, 16, True),
            "FILL": lambda: self.core.init_output(self.gm, 64, 1),
        }
        name = ACTIONS[action]
        if name in giving_tensors:
            tensor = self.held[place] = giving_tensors[name]()
            self.said += [tensor.address, tensor.size]
        elif name in giving_numbers:
            self.said.append(int(giving_numbers[name]()))
        else:
            others[name]()
            self.core.unawaited = None


def in_python(kind, body, soc):
    async def run(self, core):
        body(Objects(core, self.gm))

    def setup(self, host):
        self.gm = host.workspace("y", 256, float16)

    return sim.run(type("Scripted", (Kernel,), {"setup": setup, kind: run}), cores=1, checks=False, soc=soc)


def random_step(rng, kind):
    weights = [OFTEN.get(name, 1) * (kind == "aiv" or name not in ON_VECTOR_CORES) for name in ACTIONS]
    action = rng.choices(range(len(ACTIONS)), weights)[0]
    a, b = rng.choice([0, 1, 1, 2, 2, 2, 3, 8]), rng.choice([0, 32, 40, 64, 64, 64, 256, 512, 70_000])
    return action, rng.randrange(5), rng.choice([0, 0, 0, 1, 1, 2, 3]), rng.randrange(4), a, b


def random_script(rng, kind, unseen, soc):
    """Steps that Python's queues take, and then perhaps one with a fault that no script has had."""
    steps, least = [], rng.randrange(LONGEST - 4)

    def draw(objects):
        while len(steps) < LONGEST - 4:
            steps.append(random_step(rng, kind))
            try:
                objects.take(*steps[-1])
            except KernelError as fault:
                if len(steps) > least and set(faults_behind(fault)) & unseen:
                    return
                steps.pop()

    in_python(kind, draw, soc)
    # The two languages run destructors in different orders.
    ending = [(ACTIONS.index("RESET_POOL"), pool, 0, 0, 0, 0) for pool in range(3)]
    return [*steps, *ending, (ACTIONS.index("DESTROY"), 0, 0, 0, 1, 0)]


def faults_behind(error):
    return [
        frame.function
        for frame in inspect.getinnerframes(error.__traceback__, 0)
        if frame.filename == faults.__file__
    ]


def outcome(log, result):
    """Without what only C++ has, and with the call that a line makes in place of the line."""

    def call_at(found):
        code = (SOURCE if found[1].endswith(".cpp") else Path(__file__)).read_text().splitlines()
        return re.search("alloc|free", code[int(found[2]) - 1].lower())[0]

    def described(op):
        if op.name == "LEASE":
            change, buffer, queue = op.instruction.change, op.instruction.buffer, op.instruction.queue
            return change, buffer.space, buffer.start, buffer.size, queue
        return op.instruction, [tensor.address for tensor in op.tensors]

    def words_of(found):
        text = re.sub(r"(\w+\.\w+):(\d+)", call_at, f"{found.message} | {found.remedy}")
        return text.replace("_", "").lower()  # each language has its own spelling of names

    ops = [described(op) for _, op in log.ops if op.name != "SCALAR_CODE"]
    return ops, {(found.kind, found.is_fatal and words_of(found)) for found in result.diagnostics}


@pytest.mark.parametrize(
    ("kind", "kernel", "scripts", "soc"),
    [
        ("aiv", "on_vector", 70, None),
        ("aic", "on_cube", 12, None),
        pytest.param("aiv", "on_vector", 30, "Ascend950PR_9589", marks=pytest.mark.slow),
    ],
)
def test_the_cpp_queues_do_what_pythons_do(kind, kernel, scripts, soc):
    compiled, rng = sim.compile(SOURCE, kernel, soc=soc), random.Random(kind)
    functions = {
        name for name, each in vars(faults).items() if getattr(each, "__module__", "") == faults.__name__
    }
    unseen = functions - OUT_OF_REACH - {"warn_of_moved_pool"}
    for _ in range(scripts):
        steps, said = random_script(rng, kind, unseen, soc), []

        def follow(objects, steps=steps, said=said):
            objects.said = said
            try:
                for step in steps:
                    objects.take(*step)
            except KernelError as fault:
                unseen.difference_update(faults_behind(fault))
                raise

        words = [number for step in steps for number in step]
        script = struct.pack(f"{1 + len(words)}i", len(steps), *words).ljust(4 + 24 * LONGEST, b"\0")
        with observing(IssueLog) as logs:
            python = in_python(kind, follow, soc)
            cpp = compiled.run(script, sim.Workspace(512), cores=1, checks=False, auto_sync=False, soc=soc)
        assert outcome(logs[1], cpp) == outcome(logs[0], python)
        assert list(map(int, cpp.printed.split())) == said
    assert kind == "aic" or soc or not unseen
