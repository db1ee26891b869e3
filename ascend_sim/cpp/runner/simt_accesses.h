// Every access that a SIMT thread makes outside its stack comes here. building/thread_code.py makes the calls.
// A load gives the mark of its bytes, and a store takes one, so undefined data is followed through the thread.
#pragma once

#include "file_calls.h"
#include "simt_threads.h"

namespace ascend_sim::simt {
namespace {

constexpr uint32_t WIDEST = 8;  // bytes in one access
constexpr uint32_t POLLS_REMEMBERED = 16;

// One aligned access of a thread, once it has been held to its bounds.
struct Place {
    Area& area;
    Page& page;
    uint64_t offset;

    uint8_t* Bytes() const { return page.bytes + offset % PAGE_BYTES; }
    uint8_t* Marks() const { return page.marks + offset % PAGE_BYTES; }
};

bool IsInGm(uint64_t address) { return address - gmAddresses.start < gmAddresses.end - gmAddresses.start; }

// A global variable's pointer is turned to GM.
template <typename Pointer>
ASCEND_SIM_INLINE bool IsThreadsOwn(Pointer& pointer, uint64_t size, bool isStore)
{
    const auto address = reinterpret_cast<uint64_t>(pointer);
    return !(address & IN_UB) && !IsInGm(address) && IsOwn(pointer, size, isStore);
}

// The simulator stops the core, unless a load only goes into an allocation's padding.
__attribute__((noinline)) void ReportOutside(const Statement& by, const Area& area, int64_t offset, uint32_t size, uint64_t start, uint64_t end)
{
    if (uint64_t(offset) + size <= area.reach && offset >= 0 && !block->IsNews(by.site->number)) return;
    Ask("simt_outside_bounds", block->thread, by.site->form, area.number, offset, size, start, end);
}

ASCEND_SIM_INLINE uint64_t OffsetInUb(const Statement& by, uint64_t address, uint32_t size)
{
    const Terms& terms = block->terms;
    const uint64_t array = (address ^ IN_UB) >> 32;
    const int64_t offset = int32_t(address);
    int64_t start = 0, end = terms.ubBytes;
    if (array != 0 && array < kindsInUb.size()) start = kindsInUb[array].buffer.start, end = start + kindsInUb[array].buffer.size;
    else if (offset < terms.gapEnd) end = terms.gapStart;
    if (offset < start || offset + size > end) ReportOutside(by, areas.Ub(), offset, size, start, end);
    return offset;
}

ASCEND_SIM_INLINE Place Locate(Statement& by, uint64_t address, uint32_t size)
{
    const bool isInUb = address & IN_UB;
    if (!isInUb && (by.area == nullptr || address - by.area->base >= by.area->reach)) {
        if (!IsInGm(address)) Ask("simt_stray", block->thread, by.site->form, address);
        by.area = &areas.Near(address);
    }
    Area& area = isInUb ? areas.Ub() : *by.area;
    const uint64_t offset = isInUb ? OffsetInUb(by, address, size) : address - area.base;
    if (offset >= area.size || size > area.size - offset) ReportOutside(by, area, offset, size, 0, area.size);
    if (offset & (size - 1)) Ask("simt_misaligned", block->thread, by.site->form, area.number, offset, size);
    Page& page = area.PageAt(offset);
    by.width = size;
    counts.Note(by, isInUb ? IN_UB | offset : address);
    if (const size_t line = offset % PAGE_BYTES / LINE_BYTES; !isInUb && !page.isInL2[line]) {
        page.isInL2[line] = true;
        counts.work.coldLines += !(by.site->form & Site::STORE);
    }
    return {area, page, offset};
}

// The mark of what a thread reads. Bytes that nothing wrote get that of the statement.
ASCEND_SIM_INLINE uint8_t MarkAt(const Place& place, Statement& by, uint32_t size)
{
    if (*place.Marks() != FRESH) return *place.Marks();
    if (by.mark == 0) by.mark = Ask("simt_undefined", block->thread, by.site->form, by.code, place.area.number, place.offset, size)->integer;
    return by.mark;
}

// A read through which threads synchronise. If the same one comes again with the same result, the thread spins.
void Poll(const Statement& by, uint64_t address, uint64_t value)
{
    Lane& lane = block->Running();
    block->RunningWarp().hasAcquired = true;
    const uint64_t read[] = {by.site->number, address, value}, hash = BytesHash{}({reinterpret_cast<const char*>(read), sizeof read});
    if (hash == lane.polled) {
        lane.pollsSince = 0;
        WaitAt(by, State::SPINNING);
    } else if (lane.polled == 0 || ++lane.pollsSince >= POLLS_REMEMBERED) {
        lane.polled = hash, lane.pollsSince = 0;
    }
}

ASCEND_SIM_INLINE void Write(const Place& place, const Statement& by, const void* value, uint32_t size, uint8_t mark, bool synchronises)
{
    const bool isSilent = memcmp(place.Bytes(), value, size) == 0 && *place.Marks() == 0;
    if (synchronises && !isSilent) races.Overwrite(place.page, place.offset, size);
    if (!synchronises && block->terms.isChecked) races.Check(place.area, place.page, place.offset, size, by, true, isSilent);
    block->changes += memcmp(place.Bytes(), value, size) != 0;
    place.area.Touch(place.page, place.offset, size, true, by);
    memcpy(place.Bytes(), value, size);
    memset(place.Marks(), mark, size);
}

template <uint32_t size>
uint8_t Load(Statement& by, uint64_t address, void* value)
{
    const uint32_t form = by.site->form;
    if (form & Site::VOLATILE) WaitAt(by, State::IN_STEP);
    const Place place = Locate(by, address, size);
    if (!(form & Site::VOLATILE) && block->terms.isChecked) races.Check(place.area, place.page, place.offset, size, by, false, false);
    place.area.Touch(place.page, place.offset, size, false, by);
    uint64_t bits = 0;
    memcpy(&bits, place.Bytes(), size), memcpy(value, &bits, size);
    const uint8_t mark = MarkAt(place, by, size);
    if (form & (Site::VOLATILE | Site::UNCACHED)) Poll(by, address, bits);
    return mark;
}

template <uint32_t size>
void Store(Statement& by, uint64_t address, const void* value, uint8_t mark)
{
    const bool isVolatile = by.site->form & Site::VOLATILE;
    if (isVolatile) WaitAt(by, State::IN_STEP);
    const Place place = Locate(by, address, size);
    place.area.hasOnlyAdds = false;
    Write(place, by, value, size, mark, isVolatile);
}

// Anything longer than a number goes in the widest pieces that its type's alignment allows.
uint32_t PieceOf(const Site& site, uint64_t size) { return uint32_t{1} << __builtin_ctzll(size | site.alignment | WIDEST); }

uint8_t LoadPiece(Statement& by, const char* from, void* value, uint32_t size)
{
    static constexpr decltype(&Load<1>) loads[] = {Load<1>, Load<2>, Load<4>, Load<8>};
    return loads[__builtin_ctz(size)](by, reinterpret_cast<uint64_t>(from), value);
}

void StorePiece(Statement& by, char* to, const void* value, uint32_t size, uint8_t mark)
{
    static constexpr decltype(&Store<1>) stores[] = {Store<1>, Store<2>, Store<4>, Store<8>};
    stores[__builtin_ctz(size)](by, reinterpret_cast<uint64_t>(to), value, mark);
}

}  // namespace
}  // namespace ascend_sim::simt

// A function that both threads and the scalar unit call has these too, so each can fall back on the scalar unit's.
extern "C" {

uint8_t ascend_sim_simt_load(Site* site, char* value, const char* from, uint64_t size) noexcept
{
    using namespace ascend_sim;
    if (!unsetSources.empty()) CopyShadow(value, from, size);
    if (block == nullptr) return ascend_sim_move(value, from, size, site->form & Site::FLOAT), 0;
    if (IsThreadsOwn(from, size, false)) return memcpy(value, from, size), 0;
    Statement& by = StatementOf(*site, __builtin_return_address(0));
    // It goes by its first piece, as the rest may be a struct's padding.
    const uint32_t piece = PieceOf(*site, size);
    const uint8_t mark = LoadPiece(by, from, value, piece);
    for (uint64_t done = piece; done < size; done += piece) LoadPiece(by, from + done, value + done, piece);
    return mark;
}

void ascend_sim_simt_store(Site* site, char* to, const char* value, uint64_t size, uint8_t mark) noexcept
{
    using namespace ascend_sim;
    if (!unsetSources.empty()) CopyShadow(to, value, size);
    if (block == nullptr) return ascend_sim_move(to, value, size, site->form & Site::FLOAT);
    if (IsThreadsOwn(to, size, true)) return void(memcpy(to, value, size));
    if (site->form & Site::FLOAT) ExpectSet(value, size);
    Statement& by = StatementOf(*site, __builtin_return_address(0));
    for (uint64_t done = 0, piece = PieceOf(*site, size); done < size; done += piece) StorePiece(by, to + done, value + done, piece, mark);
}

void ascend_sim_simt_copy(Site* store, Site* load, char* to, const char* from, uint64_t size) noexcept
{
    using namespace ascend_sim;
    if (!unsetSources.empty()) CopyShadow(to, from, size);
    if (block == nullptr || size == 0) return ascend_sim_move(to, from, size, false);
    const bool isOwnSource = IsThreadsOwn(from, size, false), isOwnTarget = IsThreadsOwn(to, size, true);
    if (isOwnSource && isOwnTarget) return void(memmove(to, from, size));
    Statement &reader = StatementOf(*load, __builtin_return_address(0)), &writer = StatementOf(*store, __builtin_return_address(0));
    const uint32_t piece = std::min(isOwnSource ? WIDEST : PieceOf(*load, size), isOwnTarget ? WIDEST : PieceOf(*store, size));
    for (uint64_t done = 0; done < size; done += piece) {
        const uint64_t at = uint64_t(to - from) < size ? size - piece - done : done;  // the two may overlap
        char bits[WIDEST];
        const uint8_t mark = isOwnSource ? 0 : LoadPiece(reader, from + at, isOwnTarget ? to + at : bits, piece);
        if (!isOwnTarget) StorePiece(writer, to + at, isOwnSource ? from + at : bits, piece, mark);
    }
}

void ascend_sim_simt_fill(Site* site, char* to, uint8_t byte, uint64_t size) noexcept
{
    using namespace ascend_sim;
    if (!unsetSources.empty()) MarkSet(to, size);
    if (block == nullptr || size == 0 || IsThreadsOwn(to, size, true)) return ascend_sim_fill(to, byte, size);
    Statement& by = StatementOf(*site, __builtin_return_address(0));
    const uint64_t bits = byte * (UINT64_MAX / UINT8_MAX);
    for (uint64_t done = 0, piece = PieceOf(*site, size); done < size; done += piece) StorePiece(by, to + done, &bits, piece, 0);
}

// An atomic on undefined bytes leaves them so. That is a fault once they are used.
uint64_t ascend_sim_simt_atomic(Site* site, void* target, uint32_t size, Atomic kind, Combine combine, uint64_t value, uint64_t compared) noexcept
{
    ASCEND_SIM_ONLY_IN_THREADS("an atomic of threads");
    if (IsThreadsOwn(target, size, true)) ascend_sim::Ask("simt_stray", block->thread, site->form, target);
    Statement& by = StatementOf(*site, __builtin_return_address(0));
    const auto address = reinterpret_cast<uint64_t>(target);
    if (address & ascend_sim::IN_UB && size > sizeof(uint32_t)) ascend_sim::Ask("simt_wide_atomic");
    const Place place = Locate(by, address, size);
    uint64_t old = 0;
    memcpy(&old, place.Bytes(), size);
    const uint64_t combined = combine(old, value, compared);
    place.area.hasOnlyAdds &= kind == Atomic::ADD;
    Write(place, by, &combined, size, kind == Atomic::SWAP ? 0 : MarkAt(place, by, size), kind == Atomic::SWAP || kind == Atomic::COMPARE);
    if (!(site->form & Site::RESULT_UNUSED)) Poll(by, address, old);
    return old;
}

// Before a branch, an address or an atomic that depends on what was loaded.
void ascend_sim_simt_used(uint8_t mark) noexcept
{
    if (mark == 0 || !block->IsNews(~reinterpret_cast<uint64_t>(__builtin_return_address(0)))) return;
    ascend_sim::Tell("simt_used_undefined", block->thread, mark);
}

uint32_t ascend_sim_simt_memory_of(const void* pointer) noexcept
{
    const auto address = reinterpret_cast<uint64_t>(pointer);
    return address & ascend_sim::IN_UB ? 2 : IsInGm(address);
}
}

#undef ASCEND_SIM_ONLY_IN_THREADS
