// The child process of a run: it loads a program's builds, and passes their calls to the simulator.
//
// The host and each core have a thread, but only one runs at a time: the one that the simulator last
// replied to. So runs repeat exactly. If the host has several threads, they take turns as the one host.
// running/process.py is the other end.

#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <pthread.h>
#include <signal.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "ascend_sim/wire.h"
#include "ascend_sim/host.h"
#include "ascend_sim/launch.h"
#include "channel.h"
#include "copies.h"
#include "exchange.h"
#include "file_calls.h"
#include "host_calls.h"
#include "notices.h"
#include "queue_calls.h"
#include "scalar_accesses.h"
#include "simt_accesses.h"

__thread int64_t block_idx;
__thread int64_t block_num;

namespace ascend_sim {
__thread Where where;

namespace {

constexpr size_t SIGNAL_STACK_BYTES = 1 << 17;

// A handler needs a stack of its own, to survive a thread that has overrun its stack.
struct SignalStack {
    std::vector<char> bytes = std::vector<char>(SIGNAL_STACK_BYTES);
    SignalStack() { Use({bytes.data(), 0, bytes.size()}); }
    ~SignalStack() { Use({nullptr, SS_DISABLE, 0}); }
    static void Use(const stack_t& stack) { sigaltstack(&stack, nullptr); }
};

uintptr_t AddressOf(void* library)
{
    link_map* map = nullptr;
    return library != nullptr && dlinfo(library, RTLD_DI_LINKMAP, &map) == 0 ? map->l_addr : 0;
}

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
    ownMemory.Start(AddressOf(state.host), AddressOf(deviceBuild));
    ascend_sim_scalar_code = 0;
    state.launchEntry(state.launchCall);
    ReportScalarCode();
    Exchange(Reason::ENDED);
    return nullptr;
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
    ascend_sim_scalar_code = 0;  // reporting them would follow frames that may be broken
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
    if (library == nullptr) Ask("cannot_start", std::string(dlerror()).c_str());
    Ask("loaded", path, AddressOf(library));
    return library;
}

}  // namespace

namespace wire {

void Begin(const char* name)
{
    if (IsOnCore()) ReportScalarCode();
    else BeginHostCall();
    state.call.Clear();
    Open("Call");
    Text(name);
}

void Open(const char* name) { state.call.Add(Tag::OPEN, name); }
void Close() { state.call.Add(Tag::CLOSE); }
void Unsigned(uint64_t number) { state.call.Add(Tag::UNSIGNED, number); }
void Signed(int64_t number) { state.call.Add(number < 0 ? Tag::NEGATIVE : Tag::UNSIGNED, number); }
void Relocate(uint64_t word) { state.call.Add(Tag::RELOCATED, state.call.relocations.size()), state.call.relocations.push_back(word); }
void Truth(bool truth) { state.call.Add(Tag::TRUTH, truth); }
void Text(const char* text) { state.call.Add(Tag::TEXT, text != nullptr ? text : ""); }

void Send()
{
    if (IsOnCore() && queueCalls.Take()) return;
    AddToBatch(!IsOnCore());
    if (!IsOnCore() || state.header.calls >= CALLS_IN_BATCH) Exchange(Reason::FULL);
    if (!IsOnCore()) EndHostCall({});
}

const Value* SendAndWait()
{
    __builtin_unwind_init();
    if (IsOnCore() && queueCalls.Take()) return state.replied.data();
    AddToBatch(!IsOnCore());
    Exchange(Reason::WAITS, IsOnCore() ? HashOfCallersState() : 0);
    return IsOnCore() ? state.replied.data() : EndHostCall(state.replied);
}

const char* RepliedText() { return state.repliedText.c_str(); }

bool IsOnCore() { return self != HOST; }

}  // namespace wire

void Launch(Entry entry, const void* call, uint32_t blocks, void* stream, const LaunchShape& shape)
{
    const HostTurn turn;
    Probe probe{};
    state.probe = &probe;
    entry(call);
    state.probe = nullptr;
    dealtBuffers.Clear();
    state.launchEntry = entry;
    state.launchCall = call;
    state.launchShape = shape;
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

// Arguments: the channel, GM's file and the ends of its addresses, the host's build, the vector and the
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

    gmAddresses = {uintptr_t(atoll(argv[3])), uintptr_t(atoll(argv[4]))};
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
    void* programsMain = dlsym(state.host = Load(argv[5]), "main");
    if (programsMain == nullptr) Ask("cannot_start", "it has no main function");
    globalVariables.MoveToGm();
    return reinterpret_cast<int (*)(int, char**, char**)>(programsMain)(argc - OWN_ARGUMENTS, argv + OWN_ARGUMENTS, environ);
}
