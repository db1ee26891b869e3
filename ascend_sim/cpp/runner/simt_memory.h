// Threads work on copies of pages of GM and UB. What they have touched goes to the simulator as a block ends.
#pragma once

#include <algorithm>
#include <bitset>
#include <map>

#include "simt_block.h"

namespace ascend_sim::simt {
namespace {

constexpr uint32_t PAGE_BYTES = 1 << 15, LINE_BYTES = 128;
constexpr uint8_t FRESH = 0xFF;  // both the poison and the mark of a byte that nothing has written

// The last read or write of some bytes, for simt_races.h.
struct Cell {
    uint32_t epoch;  // 0 if there was none
    uint32_t thread : 11, isSilent : 1, statement : 20;
};

struct Page {
    bool isCurrent = false;
    uint8_t bytes[PAGE_BYTES];
    uint8_t marks[PAGE_BYTES];
    uint64_t touched[2][PAGE_BYTES / 64] = {};  // a bit for each byte that this block has read, and written
    std::bitset<PAGE_BYTES / LINE_BYTES> isInL2;
    std::vector<Cell> cells;  // a read and a write for each `1 << cellShift` bytes
    uint32_t cellShift = 0;
};

struct Payload {
    std::string_view bytes;
    friend void PutForSimulator(const Payload& payload) { state.call.Add(Tag::BYTES, payload.bytes); }
};

struct InGm {
    uint64_t address;
    friend void PutForSimulator(const InGm& at) { PutObject("Global", Type<uint8_t>{}, Relocated{at.address}, Relocated{0}); }
};

// One allocation of GM, or UB.
class Area {
public:
    const uint32_t number;  // 0 for UB
    const uint64_t base, size;
    const uint64_t reach;  // with its padding

    Area(uint32_t number, uint64_t base, uint64_t size, uint64_t reach) : number(number), base(base), size(size), reach(reach), pages(reach / PAGE_BYTES + 1) {}

    Page& PageAt(uint64_t offset)
    {
        Page* page = pages[offset / PAGE_BYTES].get();
        return page != nullptr && page->isCurrent ? *page : Fetch(offset / PAGE_BYTES);
    }

    void Touch(Page& page, uint64_t offset, uint32_t bytes, bool isWrite, const Statement& by)
    {
        uint64_t& word = page.touched[isWrite][offset % PAGE_BYTES / 64];
        if (word == 0) words[isWrite].push_back({by.site->number, offset / 64});
        word |= ((uint64_t{1} << bytes) - 1) << offset % 64;
    }

    bool hasOnlyAdds = true;  // among this block's writes

    // Something else may have changed its bytes.
    void Outdate()
    {
        for (const auto& page : pages) {
            if (page) page->isCurrent = false;
        }
    }

    // Forgets what the block has touched. If it `tells`, the simulator hears of that, statement by statement.
    void Close(bool tells)
    {
        for (const bool isWrite : {false, true}) {
            std::vector<Word>& list = words[isWrite];
            if (tells) std::sort(list.begin(), list.end());
            for (size_t place = 0; place < list.size(); ++place) {
                const auto [statement, word] = list[place];
                Page& page = *pages[word * 64 / PAGE_BYTES];
                const uint64_t bits = std::exchange(page.touched[isWrite][word % (PAGE_BYTES / 64)], 0);
                if (!tells) continue;
                Collect(page, word * 64, bits, isWrite);
                const bool isLast = place + 1 == list.size() || list[place + 1].first != statement;
                if (isLast || data.size() + sizeof(uint64_t) * runs.size() >= MOST_IN_MESSAGE) Send(*statements[statement], isWrite);
            }
            list.clear();
        }
        hasOnlyAdds = true;
    }

private:
    using Word = std::pair<uint32_t, uint64_t>;  // the first statement to touch 64 bytes, and their number
    static constexpr size_t MOST_IN_MESSAGE = 1 << 20;

    __attribute__((noinline)) Page& Fetch(uint64_t place)
    {
        if (!pages[place]) pages[place] = std::make_unique<Page>();
        Page& page = *pages[place];
        page.isCurrent = true;
        size_t given = 0;
        if (number != 0 || !block->isKernel || block->hasPaused) given = Ask("simt_page", number, place * PAGE_BYTES, PAGE_BYTES)->integer;
        // The marks follow the bytes, unless all are 0.
        const bool hasMarks = given != 0 && state.repliedText.size() > given;
        memcpy(page.bytes, state.repliedText.data(), given);
        memset(page.bytes + given, FRESH, PAGE_BYTES - given);
        memset(page.marks, given == 0 && block->terms.isChecked ? FRESH : 0, PAGE_BYTES);
        if (hasMarks) memcpy(page.marks, state.repliedText.data() + given, given);
        return page;
    }

    void Collect(const Page& page, uint64_t first, uint64_t bits, bool isWrite)
    {
        while (bits != 0) {
            const uint32_t skipped = __builtin_ctzll(bits);
            const uint64_t gaps = ~(bits >> skipped), start = first + skipped;
            const uint32_t length = gaps == 0 ? 64 : __builtin_ctzll(gaps);
            if (!runs.empty() && runs.back() == start) runs.back() += length;
            else runs.insert(runs.end(), {start, start + length});
            if (isWrite) {
                data.append(reinterpret_cast<const char*>(page.bytes) + start % PAGE_BYTES, length);
                marks.append(reinterpret_cast<const char*>(page.marks) + start % PAGE_BYTES, length);
            }
            bits = skipped + length == 64 ? 0 : bits >> (skipped + length) << (skipped + length);
        }
    }

    void Send(const Statement& by, bool isWrite)
    {
        if (std::all_of(marks.begin(), marks.end(), [](char mark) { return mark == 0; })) marks.clear();
        const bool isFloat = by.site->form & Site::FLOAT;
        if (isWrite) Tell("simt_wrote", number, by.code, Payload{BytesOf(runs)}, Payload{data}, Payload{marks}, by.width, isFloat, hasOnlyAdds);
        else Tell("simt_read", number, by.code, Payload{BytesOf(runs)});
        if (state.newRecords.size() >= MOST_IN_MESSAGE) Exchange(Reason::FULL);
        runs.clear(), data.clear(), marks.clear();
    }

    std::vector<std::unique_ptr<Page>> pages;
    std::vector<Word> words[2];
    std::vector<uint64_t> runs;  // their starts and ends
    std::string data, marks;
};

// Those of one launch. A page of GM stays current from block to block, unless a copy or the scalar unit may write it.
class Areas {
public:
    Area& Ub() { return *all[0]; }
    Area& Numbered(size_t number) { return *all[number]; }

    void Start(uint64_t ubBytes)
    {
        all.clear(), byAddress.clear();
        all.push_back(std::make_unique<Area>(0, 0, ubBytes, ubBytes));
        for (size_t number = 1; number < statements.size(); ++number) statements[number]->area = nullptr, statements[number]->mark = 0;
    }

    // The allocation that an address is in, or has strayed from.
    Area& Near(uint64_t address)
    {
        const auto known = byAddress.lower_bound(address);
        if (known != byAddress.end() && address - known->first < known->second->reach) return *known->second;
        const Value* found = Ask("simt_allocation", InGm{address});
        const auto number = found[0].As<uint32_t>();
        if (number == all.size()) all.push_back(std::make_unique<Area>(number, address - found[1].integer, found[2].integer, found[3].integer));
        return *(byAddress[all[number]->base] = all[number].get());
    }

    void Close(bool tellsOfGm, bool tellsOfUb)
    {
        for (const auto& area : all) area->Close(area->number == 0 ? tellsOfUb : tellsOfGm);
    }

private:
    std::vector<std::unique_ptr<Area>> all;
    std::map<uint64_t, Area*, std::greater<>> byAddress;
}& areas = *new Areas;

}  // namespace
}  // namespace ascend_sim::simt
