// The child process of a run: it loads a program's builds, and passes their calls to the simulator.
//
// The host and each core have a thread, but only one runs at a time: the one that the simulator last
// replied to. So runs repeat exactly. If the host has several threads, they take turns as the one host.
// running/process.py is the other end.

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <unwind.h>

#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ascend_sim/wire.h"
#include "ascend_sim/host.h"
#include "ascend_sim/launch.h"
#include "channel.h"
#include "copies.h"
#include "file_calls.h"
#include "foresight.h"
#include "host_calls.h"

thread_local int64_t block_idx;
thread_local int64_t block_num;
// Device code adds to it. A core hands over only inside a call, which has cleared it, so one serves all.
uint64_t ascend_sim_scalar_instructions;

namespace ascend_sim {
thread_local Where where;

namespace {

constexpr size_t CALLS_IN_BATCH = 16384;
constexpr size_t MOST_FRAMES = 64;
constexpr size_t SIGNAL_STACK_BYTES = 1 << 17;
constexpr uint32_t HOST = 0;
constexpr uint64_t LEAST_REPORTED = 16;  // scalar instructions; fewer wait for a later call

enum class Reason : uint32_t { FULL, WAITS, ENDED };

struct BatchHeader {
    Reason reason;
    uint32_t calls;
    uint32_t textBytes;
};

struct ReplyHeader {
    uint32_t thread;
    uint32_t forgets;  // the numbers given to calls so far
    Outlook outlook;
    uint32_t values;
    uint32_t textBytes;
};

struct Thread {
    uint32_t number = HOST;
    sem_t turn;
    Thread() { sem_init(&turn, 0, 0); }
};

struct Probe {
    const char* signature;
    const char* name;
    int cubes;
    int vectors;
};

// Never destroyed, because a program's own static destructors may still make calls.
struct State {
    std::unordered_map<uint32_t, Thread> threads;
    pthread_t running = pthread_self();

    std::string call;  // the one being written
    std::unordered_map<std::string, uint32_t> numbers;
    std::vector<uint32_t> batch;
    std::string newCalls;
    std::vector<Value> replied;
    std::string repliedText;
    Foresight foresight;

    void* devices[2] = {};  // the vector and the cube build, if there is one
    Probe* probe = nullptr;
    Entry launchEntry = nullptr;
    const void* launchCall = nullptr;
}& state = *new State;

thread_local uint32_t self = HOST;
thread_local void* deviceBuild;
thread_local void* outermostFrame;
thread_local uint64_t unreported;  // scalar instructions

void* RunCore(void* thread);
void ReportScalarCode();

// Sends the batch, and hands the turn to the thread that the reply is for.
void Exchange(Reason reason)
{
    const BatchHeader header{reason, uint32_t(state.batch.size()), uint32_t(state.newCalls.size())};
    state.newCalls.insert(0, reinterpret_cast<const char*>(state.batch.data()), header.calls * sizeof(uint32_t));
    state.newCalls.insert(0, reinterpret_cast<const char*>(&header), sizeof header);
    Write(state.newCalls.data(), state.newCalls.size());
    state.batch.clear();
    state.newCalls.clear();
    if (reason == Reason::ENDED) state.threads.erase(self);

    ReplyHeader reply;
    Read(&reply, sizeof reply);
    state.replied.resize(reply.values);
    Read(state.replied.data(), reply.values * sizeof(Value));
    state.repliedText.resize(reply.textBytes);
    Read(state.repliedText.data(), reply.textBytes);
    if (reply.forgets) state.numbers.clear(), state.foresight.Forget();
    state.foresight.Hear(reply.thread, reply.outlook, state.replied);
    if (reply.thread == self) return;

    sem_t* own = reason == Reason::ENDED ? nullptr : &state.threads[self].turn;
    const auto [next, isNew] = state.threads.try_emplace(reply.thread);
    if (isNew) {
        pthread_t started;
        next->second.number = reply.thread;
        if (pthread_create(&started, nullptr, RunCore, &next->second) != 0) _exit(1);
        pthread_detach(started);
    } else {
        sem_post(&next->second.turn);
    }
    if (own == nullptr) return;
    while (sem_wait(own) != 0) {}
    state.running = pthread_self();
}

// A handler needs a stack of its own, to survive a thread that has overrun its stack.
struct SignalStack {
    std::vector<char> bytes = std::vector<char>(SIGNAL_STACK_BYTES);
    SignalStack() { Use({bytes.data(), 0, bytes.size()}); }
    ~SignalStack() { Use({nullptr, SS_DISABLE, 0}); }
    static void Use(const stack_t& stack) { sigaltstack(&stack, nullptr); }
};

void* RunCore(void* thread)
{
    const SignalStack signalStack;
    self = static_cast<Thread*>(thread)->number;
    state.running = pthread_self();
    outermostFrame = __builtin_frame_address(0);
    const Value* given = state.replied.data();
    block_idx = given[1].integer;
    block_num = given[2].integer;
    where = {given[3].As<uint32_t>(), given[4].As<uint32_t>(), given[5].As<uint32_t>()};
    deviceBuild = state.devices[given[0].As<bool>()];
    ascend_sim_scalar_instructions = 0;
    state.launchEntry(state.launchCall);
    ReportScalarCode();
    Exchange(Reason::ENDED);
    return nullptr;
}

// Frame pointers are quick to follow. Library code lacks them, so the host and a crash use the unwinder.
void PutCallers(bool unwinds)
{
    size_t left = MOST_FRAMES;
    wire::Open("Array");
    if (unwinds) {
        _Unwind_Backtrace([](_Unwind_Context* context, void* left) {
            int isExact = 0;  // an interrupted instruction, not a return address
            const uintptr_t address = _Unwind_GetIPInfo(context, &isExact);
            wire::Unsigned(address + isExact);
            return --*static_cast<size_t*>(left) ? _URC_NO_REASON : _URC_END_OF_STACK;
        }, &left);
    } else {
        auto** frame = static_cast<void**>(__builtin_frame_address(0));
        for (; frame < outermostFrame && left > 0; frame = static_cast<void**>(frame[0]), --left) {
            wire::Unsigned(reinterpret_cast<uintptr_t>(frame[1]));
        }
    }
    wire::Close();
}

// A call's text is sent once. After that its number stands for it.
void AddToBatch(bool unwinds)
{
    PutCallers(unwinds);
    wire::Close();
    const auto [known, isNew] = state.numbers.try_emplace(state.call, state.numbers.size());
    if (isNew) state.newCalls += state.call;
    state.batch.push_back(known->second);
    state.foresight.Note(self, state.call, known->second);
}

// It is a call of its own, so that the call that follows keeps its number whatever led up to it.
void ReportScalarCode()
{
    unreported += std::exchange(ascend_sim_scalar_instructions, 0);
    if (unreported < LEAST_REPORTED) return;
    const uint64_t instructions = std::exchange(unreported, 0);
    wire::Begin("scalar_code");
    wire::Unsigned(instructions);
    AddToBatch(false);
}

void ReportSignal(int number, siginfo_t* info, void* context)
{
    if (self == HOST && watches.HandleSignal(number, info, static_cast<ucontext_t*>(context))) return;
    if (isSilentChild) {
        signal(number, SIG_DFL);
        raise(number);
        return;
    }
    if (number == SIGUSR1 && !pthread_equal(pthread_self(), state.running)) {
        pthread_kill(state.running, number);
        return;
    }
    ascend_sim_scalar_instructions = 0;  // reporting them would follow frames that may be broken
    if (self == HOST) hostLock.lock();  // with no flush, which the crash may have been in
    wire::Begin("crashed");
    Put(number);
    Put(info->si_addr);
    AddToBatch(true);
    Exchange(Reason::WAITS);
    _exit(128 + number);
}

void* Load(const char* path)
{
    void* library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    link_map* map = nullptr;
    if (library == nullptr || dlinfo(library, RTLD_DI_LINKMAP, &map) != 0) Ask("cannot_start", dlerror());
    Ask("loaded", path, map->l_addr);
    return library;
}

}  // namespace

namespace wire {

void Begin(const char* name)
{
    if (IsOnCore()) ReportScalarCode();
    else BeginHostCall();
    state.call.clear();
    Open("Call");
    Text(name);
}

void Open(const char* name) { state.call.append("{\"").append(name).append("\":["); }

void Close()
{
    if (state.call.back() == ',') state.call.pop_back();
    state.call += "]},";
}

void Unsigned(uint64_t number)
{
    char digits[24];
    char* end = std::to_chars(digits, digits + sizeof digits, number).ptr;
    *end++ = ',';
    state.call.append(digits, end - digits);
}

void Signed(int64_t number)
{
    if (number < 0) state.call += '-';
    Unsigned(number < 0 ? 0 - uint64_t(number) : uint64_t(number));
}

void Truth(bool truth) { state.call += truth ? "true," : "false,"; }

void Text(const char* text)
{
    state.call += '"';
    for (; text != nullptr && *text != 0; ++text) {
        if (*text == '"' || *text == '\\') state.call += '\\';
        state.call += *text;
    }
    state.call += "\",";
}

void Send()
{
    AddToBatch(!IsOnCore());
    if (!IsOnCore() || state.batch.size() >= CALLS_IN_BATCH) Exchange(Reason::FULL);
    if (!IsOnCore()) EndHostCall({});
}

const Value* SendAndWait()
{
    AddToBatch(!IsOnCore());
    const bool isForeseen = state.batch.size() < CALLS_IN_BATCH && state.foresight.Answer(self, state.replied);
    if (!isForeseen) Exchange(Reason::WAITS);
    return IsOnCore() ? state.replied.data() : EndHostCall(state.replied);
}

const char* RepliedText() { return state.repliedText.c_str(); }

bool IsOnCore() { return self != HOST; }

}  // namespace wire

void Launch(Entry entry, const void* call, uint32_t blocks, void* stream)
{
    const HostTurn turn;
    Probe probe{};
    state.probe = &probe;
    entry(call);
    state.probe = nullptr;
    state.launchEntry = entry;
    state.launchCall = call;
    Ask("launch", probe.signature, probe.name, probe.cubes, probe.vectors, blocks, stream);
    fputs(wire::RepliedText(), stdout);
    fflush(stdout);
}

}  // namespace ascend_sim

extern "C" bool ascend_sim_probe(const char* signature, const char* name, int cubes, int vectors)
{
    using ascend_sim::state;
    if (state.probe != nullptr) *state.probe = {signature, name, cubes, vectors};
    return state.probe != nullptr;
}

// What a kernel's stub in the host's build calls. Either build can answer the host's probe.
extern "C" void* ascend_sim_find_kernel(const char* key)
{
    using namespace ascend_sim;
    if (!wire::IsOnCore() && state.probe == nullptr) Ask("assertion_failed", "the kernel is launched", "call it with <<<>>>");
    for (void* build : state.devices) {
        const bool isOwn = build != nullptr && (!wire::IsOnCore() || build == deviceBuild);
        if (void* code = isOwn ? dlsym(build, key) : nullptr) return *static_cast<void**>(code);
    }
    Ask("assertion_failed", "the kernel is in the device's builds", "no #if may hide it from a core that runs it");
    return nullptr;
}

// Of runtime/rt_ffts.h.
extern "C" int32_t rtGetC2cCtrlAddr(uint64_t* address, uint32_t* length)
{
    return ascend_sim::FetchBoth(address, length, "sync_address");
}

// Arguments: the channel, GM's file with its address and size, the host's build, the vector and the
// cube build or "", and then the program's own, from its name on.
int main(int argc, char** argv)
{
    using namespace ascend_sim;
    constexpr int OWN_ARGUMENTS = 8;
    signal(SIGHUP, Abandon);
    prctl(PR_SET_PDEATHSIG, SIGHUP);
    channel = atoi(argv[1]);
    state.threads[HOST];
    fcntl(channel, F_SETFD, FD_CLOEXEC);

    void* gm = reinterpret_cast<void*>(atoll(argv[3]));
    const int sharing = MAP_SHARED | MAP_NORESERVE | MAP_FIXED_NOREPLACE;
    if (mmap(gm, atoll(argv[4]), PROT_READ | PROT_WRITE, sharing, atoi(argv[2]), 0) != gm) {
        Ask("cannot_start", "there is no room in the address space for GM");
    }
    gmFile = atoi(argv[2]);
    fcntl(gmFile, F_SETFD, FD_CLOEXEC);
    pthread_atfork(nullptr, nullptr, StartForkedChild);

    new SignalStack;
    struct sigaction action = {};
    action.sa_sigaction = ReportSignal;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    for (const int number : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGABRT, SIGUSR1}) {
        sigaction(number, &action, nullptr);
    }

    for (const int isCube : {0, 1}) state.devices[isCube] = *argv[6 + isCube] != 0 ? Load(argv[6 + isCube]) : nullptr;
    void* programsMain = dlsym(Load(argv[5]), "main");
    if (programsMain == nullptr) Ask("cannot_start", "it has no main function");
    return reinterpret_cast<int (*)(int, char**, char**)>(programsMain)(argc - OWN_ARGUMENTS, argv + OWN_ARGUMENTS, environ);
}
