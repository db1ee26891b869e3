// Every read and write that device code makes outside its stack comes here.
#pragma once

#include <algorithm>
#include <cstring>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "exchange.h"
#include "global_variables.h"
#include "own_memory.h"
#include "traces.h"
#include "unset.h"

namespace ascend_sim {
namespace {

// A pointer into UB has the bit IN_UB, the place of its kind among these, and its offset in the low half.
std::vector<AccessKind>& kindsInUb = *new std::vector<AccessKind>{{nullptr, 0, false, {true, 0, -1, 0, 0}}};

thread_local OwnMemory ownMemory;
thread_local uint64_t loaded;
thread_local bool hasStoredOffStack;  // since the last handle was made

// The number of the record that stands for this kind of access, from this place in the code.
uint32_t SourceOf(const AccessKind& kind, bool overlaps)
{
    static std::string& key = *new std::string;
    key.assign(reinterpret_cast<const char*>(&kind), offsetof(AccessKind, buffer) + sizeof kind.buffer);
    key.push_back(overlaps);
    ForEachCaller([](void* address) { key.append(reinterpret_cast<const char*>(&address), sizeof address); });
    if (const uint32_t* known = state.sources.Find(key)) return *known;

    state.call.Clear();
    wire::Open("Call");
    const Buffer& buffer = kind.buffer;
    Put("access"), Put(kind.isStore != 0), Put(overlaps), Put(kind.type), Put(kind.size);
    if (buffer.isOnCore) Put(buffer.position), Put(buffer.number), Put(buffer.start), Put(buffer.size);
    return state.sources.Add(key, NumberCall(false));
}

__attribute__((noinline)) uint64_t LogAccess(const AccessKind& kind, uint64_t address, uint64_t value)
{
    // An argument of a call that is being written may lie in GM.
    Record unfinished = std::exchange(state.call, {});
    if (openTrace.depth > 0 && kind.buffer.isOnCore && openTrace.TakesAccess(kind.size, kind.isStore, address, value)) {
        state.call = std::move(unfinished);
        return value;
    }
    char* lent = lentPages.Find(kind, address);
    const uint32_t source = SourceOf(kind, ascend_sim_scalar_code & OVERLAPS);
    const ScalarCode code = TakeScalarCode();
    state.rows.push_back({source, uint32_t(code.words), code.slots, address, value});
    const bool borrows = lent == nullptr && lentPages.AreWanted(), waits = borrows || (lent == nullptr && !kind.isStore);
    if (lent != nullptr) {
        kind.isStore ? memcpy(lent, &value, kind.size) : memcpy(&value, lent, kind.size);
        if (!state.endsInRun) state.words.push_back(ROWS_MARK);
        ++state.words.back();
    } else if (!waits) {
        state.words.push_back(ROWS_MARK + 1);
    }
    state.endsInRun = lent != nullptr;
    if (waits || state.rows.size() >= CALLS_IN_BATCH) {
        Exchange(borrows ? Reason::BORROWS : waits ? Reason::READS : Reason::FULL, HashOfState(__builtin_frame_address(0)));
    }
    if (waits) {
        value = state.replied[0].integer;
        lentPages.Take(kind, address, state.repliedText, state.replied[1].integer);
    }
    state.call = std::move(unfinished);
    return value;
}

// It puts the caller's registers on the stack, for HashOfState.
__attribute__((noinline)) uint64_t Access(const AccessKind& kind, uint64_t address, uint64_t value)
{
    __builtin_unwind_init();
    value = LogAccess(kind, address, value);
    asm volatile("" : "+r"(value));  // or it would be a jump, which gives the registers back first
    return value;
}

// Says whether the bytes are the core's own, for it to access directly. A global's pointer is turned to GM.
template <typename Pointer>
bool IsOwn(Pointer& pointer, uint64_t size, bool isStore)
{
    const auto address = reinterpret_cast<uint64_t>(pointer);
    OwnMemory::Kind kind = ownMemory.Known(pointer);
    hasStoredOffStack |= isStore && kind != OwnMemory::Kind::STACK;
    if (kind == OwnMemory::Kind::FOREIGN && !(address & IN_UB) && !lentPages.HasInGm(address)) {
        if (AddressRange{reinterpret_cast<uintptr_t>(state.replied.data()), sizeof(Value) * state.replied.size()}.Holds(pointer)) return true;
        kind = ownMemory.Search(pointer);
    }
    if (void* inGm = kind == OwnMemory::Kind::GLOBAL ? globalVariables.InGm(pointer, size, isStore) : nullptr) {
        pointer = static_cast<Pointer>(inGm);
        return false;
    }
    privateStores += isStore && kind != OwnMemory::Kind::FOREIGN && kind != OwnMemory::Kind::STACK;
    return kind != OwnMemory::Kind::FOREIGN;
}

// Between `bytes` and what a pointer to GM or UB leads to. A number is one access, and anything longer is aligned words.
void AccessThrough(const void* pointer, char* bytes, uint64_t size, bool isFloat, bool isStore)
{
    auto address = reinterpret_cast<uint64_t>(pointer);
    const uint64_t place = (address ^ IN_UB) >> 32;
    const AccessKind through = place < kindsInUb.size() ? kindsInUb[place] : AccessKind{};
    if (through.buffer.isOnCore) address = uint32_t(address);
    for (uint64_t done = 0; done < size;) {
        uint32_t piece = 8;
        while (piece > size - done || (piece != size && (address + done) % piece != 0)) piece /= 2;
        const char* floatType = piece == 2 ? "float16" : piece == 4 ? "float32" : "float64";
        const AccessKind kind{piece == through.size ? through.type : isFloat ? floatType : nullptr, piece, isStore, through.buffer};
        uint64_t value = 0;
        if (isStore) memcpy(&value, bytes + done, piece);
        value = Access(kind, address + done, value);
        if (!isStore) memcpy(bytes + done, &value, piece);
        done += piece;
    }
}

}  // namespace

namespace wire {

const void* Load(const char* type, uint32_t size, const Buffer& buffer, uint64_t address)
{
    if (!IsOnCore()) Ask("get_value");
    loaded = Access({type, size, false, buffer}, address, 0);
    return &loaded;
}

void Store(const char* type, uint32_t size, const Buffer& buffer, uint64_t address, const void* value)
{
    if (!IsOnCore()) Ask("set_value");
    ExpectSet(value, size);
    uint64_t bits = 0;
    memcpy(&bits, value, size);
    Access({type, size, true, buffer}, address, bits);
}

void* PointerTo(const char* type, uint32_t size, const Buffer& buffer, uint32_t address)
{
    static auto& places = *new std::map<std::tuple<const char*, uint32_t, int32_t, uint32_t, uint32_t>, uint64_t>;
    const auto [known, isNew] = places.try_emplace({type, buffer.position, buffer.number, buffer.start, buffer.size}, kindsInUb.size());
    if (isNew) kindsInUb.push_back({type, size, false, buffer});
    return reinterpret_cast<void*>(IN_UB | known->second << 32 | address);
}

}  // namespace wire
}  // namespace ascend_sim

// building/accesses.py puts these three in place of loads, stores and copies.
extern "C" void* ascend_sim_in_ub(uint64_t address)
{
    return reinterpret_cast<void*>(address & ascend_sim::IN_UB ? address : ascend_sim::IN_UB | uint32_t(address));
}

extern "C" void ascend_sim_move(void* target, const void* source, uint64_t size, bool isFloat)
{
    using namespace ascend_sim;
    if (size == 0) return;
    const bool isOwnSource = !wire::IsOnCore() || IsOwn(source, size, false);
    const bool isOwnTarget = !wire::IsOnCore() || IsOwn(target, size, true);
    if (isOwnSource && isOwnTarget) {
        memmove(target, source, size);
    } else if (isOwnTarget) {
        AccessThrough(source, static_cast<char*>(target), size, isFloat, false);
    } else if (isOwnSource) {
        AccessThrough(target, static_cast<char*>(const_cast<void*>(source)), size, isFloat, true);
    } else {
        char words[256];
        const uint64_t pieces = (size - 1) / sizeof words + 1;
        for (uint64_t piece = 0; piece < pieces; ++piece) {
            const uint64_t first = (target > source ? pieces - 1 - piece : piece) * sizeof words;  // the two may overlap
            const uint64_t length = std::min(size - first, uint64_t{sizeof words});
            AccessThrough(static_cast<const char*>(source) + first, words, length, isFloat, false);
            AccessThrough(static_cast<char*>(target) + first, words, length, isFloat, true);
        }
    }
}

extern "C" void ascend_sim_fill(void* target, uint8_t byte, uint64_t size)
{
    using namespace ascend_sim;
    if (size == 0 || !wire::IsOnCore() || IsOwn(target, size, true)) {
        memset(target, byte, size);
        return;
    }
    char words[256];
    memset(words, byte, sizeof words);
    for (uint64_t done = 0; done < size; done += sizeof words) {
        AccessThrough(static_cast<char*>(target) + done, words, std::min(size - done, uint64_t{sizeof words}), false, true);
    }
}
