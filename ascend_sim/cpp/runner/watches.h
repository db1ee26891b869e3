// Sees the host's own loads and stores in pinned memory that an asynchronous copy may still be using.
// The pages of such bytes are protected. running/acl/pinned.py says when a watch begins and ends.
#pragma once

#include <signal.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <map>
#include <mutex>
#include <vector>

#include "ascend_sim/wire.h"
#include "host_lock.h"

namespace ascend_sim {

struct Span {
    uintptr_t start;
    uintptr_t end;

    static Span Of(const void* at, size_t size) { return {uintptr_t(at), uintptr_t(at) + size}; }
    bool operator==(const Span& other) const { return start == other.start && end == other.end; }
    Span operator&(const Span& other) const { return {std::max(start, other.start), std::min(end, other.end)}; }
    explicit operator bool() const { return start < end; }

    Span Pages() const
    {
        const uintptr_t page = getpagesize();
        return {start / page * page, (end + page - 1) / page * page};
    }
};

struct Watch {
    Span span;
    size_t width;
    size_t pitch;
    bool isWritten;  // by the copy, so that the host may not even read it

    // The first of its bytes in `touched`, or 0.
    uintptr_t FirstIn(Span touched) const
    {
        const Span both = span & touched;
        if (!both) return 0;
        const size_t column = (both.start - span.start) % pitch;
        const uintptr_t first = column < width ? both.start : both.start + pitch - column;
        return first < both.end ? first : 0;
    }
};

// What the processor tells of a fault, and lets a handler do. Without steps, a page that the host has
// used beside a watch stays open until the next ACL call.
#ifdef __x86_64__
constexpr bool HAS_STEPS = true;
inline bool IsKnownStore(ucontext_t* context) { return context->uc_mcontext.gregs[REG_ERR] & 2; }
inline void TrapAfterOneInstruction(ucontext_t* context, bool traps)
{
    constexpr greg_t TRAP_FLAG = 0x100;
    greg_t& flags = context->uc_mcontext.gregs[REG_EFL];
    flags = traps ? flags | TRAP_FLAG : flags & ~TRAP_FLAG;
}
#else
constexpr bool HAS_STEPS = false;
inline bool IsKnownStore(ucontext_t*) { return false; }
inline void TrapAfterOneInstruction(ucontext_t*, bool) {}
#endif

// All but Any and HandleSignal need the host's lock.
class Watches {
public:
    bool Any() const { return any; }

    void Add(uint64_t number, const Watch& watch)
    {
        watches[number] = watch;
        any = true;
        Protect(watch.span);
    }

    void Remove(uint64_t number)
    {
        const Span span = watches.extract(number).mapped().span;
        any = !watches.empty();
        ++removals;
        Allow(span.Pages(), PROT_READ | PROT_WRITE);
        Protect(span);
    }

    void Clear()
    {
        while (Any()) Remove(watches.begin()->first);
    }

    // Between these two, the pages of a span are not protected.
    void Open(Span span)
    {
        opened.push_back(span.Pages());
        Protect(span);
    }

    void Close(Span span)
    {
        opened.erase(std::find(opened.begin(), opened.end(), span.Pages()));
        Protect(span);
    }

    // After each ACL call.
    void CloseStepped()
    {
        for (; !leftOpen.empty(); leftOpen.pop_back()) Close(leftOpen.back());
        stepsLeft = MOST_STEPS;
    }

    // Reports the watches that an access meets, and drops them.
    void Check(Span touched, bool isStore)
    {
        for (auto next = watches.begin(); next != watches.end();) {
            const auto [number, watch] = *next++;
            if (const uintptr_t first = isStore || watch.isWritten ? watch.FirstIn(touched) : 0) {
                Tell("touched", number, first, isStore);
                Remove(number);
            }
        }
    }

    // Whether the signal came from a watch, so that the thread can go on.
    bool HandleSignal(int number, const siginfo_t* info, ucontext_t* context)
    {
        if (number == SIGTRAP && steppedCount > 0) {
            const std::lock_guard lock(hostLock);
            while (steppedCount > 0) Close(stepped[--steppedCount]);
            TrapAfterOneInstruction(context, false);
            return true;
        }
        if (number != SIGSEGV || info->si_code != SEGV_ACCERR) return false;
        const bool isInsideCall = HostLock::Depth() > 0;  // whose text a report would overwrite
        const std::lock_guard lock(hostLock);
        const Span touched = Span::Of(info->si_addr, 1);
        const int allowed = AllowedIn(touched.Pages());
        // Another thread may have ended the watch since the fault, so that is worth one more try.
        if (allowed & PROT_WRITE) return std::exchange(removalsSeen, removals) != removals;
        if (!isInsideCall) Check(touched, HAS_STEPS ? IsKnownStore(context) : allowed == PROT_READ);
        StepOver(touched, context);
        return true;
    }

private:
    static constexpr size_t MOST_STEPS = 1 << 14;  // between two ACL calls, since each takes two signals
    static constexpr size_t MOST_PAGES_IN_STEP = 4;

    static void Allow(Span pages, int access)
    {
        if (pages) mprotect(reinterpret_cast<void*>(pages.start), pages.end - pages.start, access);
    }

    int AllowedIn(Span page) const
    {
        int allowed = PROT_READ | PROT_WRITE;
        for (const auto& [number, watch] : watches) {
            if (watch.span & page) allowed &= watch.isWritten ? PROT_NONE : PROT_READ;
        }
        return allowed;
    }

    // It leaves alone the pages that no watch has, which may be anything's.
    void Protect(Span span) const
    {
        for (const bool isWritten : {false, true}) {
            for (const auto& [number, watch] : watches) {
                if (watch.isWritten != isWritten) continue;
                const Span pages = watch.span.Pages() & span.Pages();
                if (pages) ProtectUnlessOpen(pages, isWritten ? PROT_NONE : PROT_READ, 0);
            }
        }
    }

    void ProtectUnlessOpen(Span pages, int access, size_t firstOpened) const
    {
        for (size_t i = firstOpened; i < opened.size(); ++i) {
            if (const Span open = pages & opened[i]) {
                Allow(open, PROT_READ | PROT_WRITE);
                ProtectUnlessOpen({pages.start, open.start}, access, i + 1);
                ProtectUnlessOpen({open.end, pages.end}, access, i + 1);
                return;
            }
        }
        Allow(pages, access);
    }

    // The access is to a page that a watch shares with other bytes.
    void StepOver(Span touched, ucontext_t* context)
    {
        Open(touched);
        if (!HAS_STEPS || stepsLeft == 0 || steppedCount == MOST_PAGES_IN_STEP) return leftOpen.push_back(touched);
        --stepsLeft;
        stepped[steppedCount++] = touched;
        TrapAfterOneInstruction(context, true);
    }

    std::map<uint64_t, Watch> watches;
    std::atomic<bool> any = false;
    std::vector<Span> opened;
    std::vector<Span> leftOpen;
    size_t stepsLeft = MOST_STEPS;
    uint64_t removals = 0;
    static inline thread_local uint64_t removalsSeen;
    static inline thread_local Span stepped[MOST_PAGES_IN_STEP];
    static inline thread_local size_t steppedCount;
};

// Never destroyed, because a program's own static destructors may still make calls.
inline Watches& watches = *new Watches;

}  // namespace ascend_sim
