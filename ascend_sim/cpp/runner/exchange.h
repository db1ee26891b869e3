// Batches of calls, and the turns that threads take at sending them.
#pragma once

#include <pthread.h>
#include <semaphore.h>
#include <unistd.h>
#include <unwind.h>

#include <algorithm>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <utility>
#include <vector>

#include "ascend_sim/launch.h"
#include "ascend_sim/wire.h"
#include "channel.h"
#include "records.h"
#include "scalar_log.h"

// Device code adds to it. A core hands over only inside a call, which has cleared it, so one serves all.
// From the top it has 16 bits of instructions, the bit OVERLAPS, and issue slots: see building/counting.py.
uint64_t ascend_sim_scalar_code;

namespace ascend_sim {
namespace {

constexpr size_t CALLS_IN_BATCH = 16384;
constexpr size_t MOST_SEEN = 40000;  // calls with relocations
constexpr size_t MOST_FRAMES = 64;
constexpr uint32_t HOST = 0;
constexpr uint64_t LEAST_REPORTED = 16;           // issue slots; fewer wait for a later call
constexpr uint64_t OVERLAPS = uint64_t{1} << 47;  // the load that follows goes out while an earlier one is under way
constexpr uint64_t MOST_COUNTED = 0xFFFF;         // instructions

struct ScalarCode {
    uint64_t slots;
    uint64_t words;  // how many of its instructions the core had not run before
};

enum class Reason : uint32_t { FULL, WAITS, ENDED, READS, BORROWS };

// After it come the rows of the scalar log, the words, and the records that have not been sent before.
struct BatchHeader {
    uint64_t coreState;  // a hash, or 0
    Reason reason;
    uint32_t rows;
    uint32_t words;  // each call is its record's number, and then its relocations
    uint32_t recordBytes;
    uint32_t calls;
    uint32_t lastCall;  // its place among the words
    uint64_t newCalls;  // how many had not been made before
};

struct ReplyHeader {
    uint32_t thread;
    uint32_t forgets;  // the numbers given to records so far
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

    Record call;  // the one being written
    ByBytes<uint32_t> numbers;
    std::unordered_set<uint64_t> seen;  // hashes of calls with their relocations
    BatchHeader header{};
    std::vector<uint64_t> words;
    std::string newRecords;
    ByBytes<uint32_t> sources;  // of accesses
    std::vector<LogRow> rows;
    bool endsInRun = false;  // the batch's last entry stands for accesses to lent pages
    std::string outbox;
    std::vector<char> inbox;
    std::vector<Value> replied;
    std::string repliedText;

    void* host = nullptr;  // its build
    void* devices[2] = {};  // the vector and the cube build, if there is one
    Probe* probe = nullptr;
    Entry launchEntry = nullptr;
    const void* launchCall = nullptr;
    LaunchShape launchShape{};
}& state = *new State;

thread_local uint32_t self = HOST;
thread_local void* deviceBuild;
thread_local void* outermostFrame;
thread_local LentPages lentPages;
thread_local ScalarCode unreported;
thread_local std::unordered_set<uint64_t> placesReached;  // hashes of call stacks
thread_local uint64_t privateStores;  // they change the core's state without showing on its stack

void* RunCore(void* thread);

// With a core's registers on its stack, this tells when a loop has come back to the same state.
uint64_t HashOfState(const void* frame)
{
    auto* lowest = static_cast<const char*>(frame);
    return BytesHash{}({lowest, size_t(static_cast<const char*>(outermostFrame) - lowest)}) + privateStores;
}

__attribute__((noinline)) uint64_t HashOfCallersState() { return HashOfState(__builtin_frame_address(0)); }

template <typename Items>
std::string_view BytesOf(const Items& items)
{
    return {reinterpret_cast<const char*>(items.data()), items.size() * sizeof items[0]};
}

__attribute__((noinline)) void SendBatch(Reason reason, uint64_t coreState)
{
    BatchHeader header = std::exchange(state.header, {});
    header.coreState = coreState, header.reason = reason;
    header.rows = state.rows.size(), header.words = state.words.size(), header.recordBytes = state.newRecords.size();
    state.outbox.assign(reinterpret_cast<const char*>(&header), sizeof header);
    state.outbox.append(BytesOf(state.rows)).append(BytesOf(state.words)).append(state.newRecords);
    Write(state.outbox.data(), state.outbox.size());
    state.rows.clear(), state.words.clear(), state.newRecords.clear();
    state.endsInRun = false;
}

ReplyHeader ReadReply()
{
    ReplyHeader reply;
    const size_t held = Read(state.inbox, 0, sizeof reply);
    memcpy(&reply, state.inbox.data(), sizeof reply);
    const size_t valueBytes = reply.values * sizeof(Value);
    Read(state.inbox, held, sizeof reply + valueBytes + reply.textBytes);
    const char* values = state.inbox.data() + sizeof reply;
    state.replied.resize(reply.values);
    std::copy_n(values, valueBytes, reinterpret_cast<char*>(state.replied.data()));
    state.repliedText.assign(values + valueBytes, reply.textBytes);
    return reply;
}

// Sends the batch, and hands the turn to the thread that the reply is for.
void Exchange(Reason reason, uint64_t coreState = 0)
{
    SendBatch(reason, coreState);
    if (reason == Reason::ENDED) state.threads.erase(self);
    const ReplyHeader reply = ReadReply();
    if (reply.forgets) state.numbers.Clear(), state.sources.Clear(), state.seen.clear();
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

// The record that has been written is sent once, and after that its number stands for it.
uint32_t NumberRecord()
{
    const std::string_view fields = state.call.Fields();
    if (const uint32_t* known = state.numbers.Find(fields)) return *known;
    state.newRecords += fields;
    ++state.header.newCalls;
    return state.numbers.Add(fields, state.numbers.Size());
}

uint32_t NumberCall(bool unwinds)
{
    PutCallers(unwinds);
    wire::Close();
    return NumberRecord();
}

// A loop that makes no new call for long is taken to be endless, so one that walks through GM must count as new.
void NoteRelocations(uint32_t number)
{
    if (state.seen.size() >= MOST_SEEN) state.seen.clear();
    state.header.newCalls += state.seen.insert(BytesHash{}(BytesOf(state.call.relocations)) + number).second;
}

// For every call, even one that sends nothing.
void CountCall()
{
    ++state.header.calls;
    state.endsInRun = false;
    lentPages.GiveBack();
}

void AddToBatch(bool unwinds)
{
    const uint32_t number = NumberCall(unwinds);
    const std::vector<uint64_t>& relocations = state.call.relocations;
    if (!relocations.empty()) NoteRelocations(number);
    state.header.lastCall = state.words.size();
    state.words.push_back(number);
    state.words.insert(state.words.end(), relocations.begin(), relocations.end());
    CountCall();
}

// What the next call or access must report.
ScalarCode TakeScalarCode()
{
    const uint64_t counted = std::exchange(ascend_sim_scalar_code, 0), slots = counted % OVERLAPS;
    if (slots == 0) return {};
    uint64_t place = 0;
    ForEachCaller([&](void* address) { place = (place + reinterpret_cast<uintptr_t>(address)) * 0x9E3779B97F4A7C15; });
    if (placesReached.insert(place).second) unreported.words += slots > MOST_COUNTED ? MOST_COUNTED : counted / (2 * OVERLAPS);
    unreported.slots += slots;
    return unreported.slots < LEAST_REPORTED ? ScalarCode{} : std::exchange(unreported, {});
}

// It is a call of its own, so that the call that follows keeps its number whatever led up to it.
void ReportScalarCode()
{
    const ScalarCode code = TakeScalarCode();
    if (code.slots == 0) return;
    wire::Begin("scalar_code");
    wire::Unsigned(code.slots), wire::Unsigned(code.words);
    AddToBatch(false);
}

}  // namespace
}  // namespace ascend_sim
