// Batches of calls, and the turns that threads take at sending them.
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>
#include <unwind.h>

#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

#include "ascend_sim/launch.h"
#include "ascend_sim/wire.h"
#include "channel.h"
#include "foresight.h"
#include "scalar_log.h"

// Device code adds to it. A core hands over only inside a call, which has cleared it, so one serves all.
uint64_t ascend_sim_scalar_instructions;

namespace ascend_sim {
namespace {

constexpr size_t CALLS_IN_BATCH = 16384;
constexpr size_t MOST_FRAMES = 64;
constexpr uint32_t HOST = 0;
constexpr uint64_t LEAST_REPORTED = 16;  // scalar instructions; fewer wait for a later call

enum class Reason : uint32_t { FULL, WAITS, ENDED, READS, BORROWS };

struct BatchHeader {
    Reason reason;
    uint32_t calls;
    uint32_t rows;
    uint32_t textBytes;
    uint64_t coreState;  // a hash, or 0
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
    std::unordered_map<std::string, uint32_t> sources;  // of accesses
    std::vector<LogRow> rows;
    bool endsInRun = false;  // the batch's last entry stands for accesses to lent pages
    std::vector<Value> replied;
    std::string repliedText;
    Foresight foresight;

    void* host = nullptr;  // its build
    void* devices[2] = {};  // the vector and the cube build, if there is one
    Probe* probe = nullptr;
    Entry launchEntry = nullptr;
    const void* launchCall = nullptr;
}& state = *new State;

thread_local uint32_t self = HOST;
thread_local void* deviceBuild;
thread_local void* outermostFrame;
thread_local LentPages lentPages;
thread_local uint64_t unreported;  // scalar instructions
thread_local uint64_t privateStores;  // they change the core's state without showing on its stack

void* RunCore(void* thread);

// With a core's registers on its stack, this tells when a loop has come back to the same state.
uint64_t HashOfState(const void* frame)
{
    auto* lowest = static_cast<const char*>(frame);
    return std::hash<std::string_view>{}({lowest, size_t(static_cast<const char*>(outermostFrame) - lowest)}) + privateStores;
}

__attribute__((noinline)) uint64_t HashOfCallersState() { return HashOfState(__builtin_frame_address(0)); }

// Sends the batch, and hands the turn to the thread that the reply is for.
void Exchange(Reason reason, uint64_t coreState = 0)
{
    const BatchHeader header{reason, uint32_t(state.batch.size()), uint32_t(state.rows.size()), uint32_t(state.newCalls.size()), coreState};
    state.newCalls.insert(0, reinterpret_cast<const char*>(state.batch.data()), header.calls * sizeof(uint32_t));
    state.newCalls.insert(0, reinterpret_cast<const char*>(state.rows.data()), header.rows * sizeof(LogRow));
    state.newCalls.insert(0, reinterpret_cast<const char*>(&header), sizeof header);
    Write(state.newCalls.data(), state.newCalls.size());
    state.batch.clear();
    state.rows.clear();
    state.endsInRun = false;
    state.newCalls.clear();
    if (reason == Reason::ENDED) state.threads.erase(self);

    ReplyHeader reply;
    Read(&reply, sizeof reply);
    state.replied.resize(reply.values);
    Read(state.replied.data(), reply.values * sizeof(Value));
    state.repliedText.resize(reply.textBytes);
    Read(state.repliedText.data(), reply.textBytes);
    if (reply.forgets) state.numbers.clear(), state.sources.clear(), state.foresight.Forget();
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

// Gives `visit` each return address on a core's stack.
template <typename Visit>
ASCEND_SIM_INLINE void ForEachCaller(Visit visit)
{
    auto** frame = static_cast<void**>(__builtin_frame_address(0));
    for (size_t left = MOST_FRAMES; frame < outermostFrame && left > 0; frame = static_cast<void**>(frame[0]), --left) visit(frame[1]);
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
        ForEachCaller([](void* address) { wire::Unsigned(reinterpret_cast<uintptr_t>(address)); });
    }
    wire::Close();
}

// Ends the call that is being written. Its text is sent once, and after that its number stands for it.
uint32_t NumberCall(bool unwinds)
{
    PutCallers(unwinds);
    wire::Close();
    const auto [known, isNew] = state.numbers.try_emplace(state.call, state.numbers.size());
    if (isNew) state.newCalls += state.call;
    return known->second;
}

void AddToBatch(bool unwinds)
{
    state.batch.push_back(NumberCall(unwinds));
    state.foresight.Note(self, state.call, state.batch.back());
    state.endsInRun = false;
    lentPages.GiveBack();
}

// The scalar instructions that the next call or access must report.
uint64_t TakeScalarCode()
{
    unreported += std::exchange(ascend_sim_scalar_instructions, 0);
    return unreported < LEAST_REPORTED ? 0 : std::exchange(unreported, 0);
}

// It is a call of its own, so that the call that follows keeps its number whatever led up to it.
void ReportScalarCode()
{
    const uint64_t instructions = TakeScalarCode();
    if (instructions == 0) return;
    wire::Begin("scalar_code");
    wire::Unsigned(instructions);
    AddToBatch(false);
}

}  // namespace
}  // namespace ascend_sim
