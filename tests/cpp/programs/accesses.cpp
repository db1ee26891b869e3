// Every way for a kernel to reach memory with its scalar unit. Arguments: a case, a number, and the blocks.
// It prints the first words of y, and `walk` also compares all of y with the same walk on the host.
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "acl/acl.h"
#include "kernel_operator.h"

using namespace AscendC;

constexpr uint32_t WORDS = 16384;  // of y for each core: twice what its data cache holds
constexpr uint32_t TILE = 512;

struct Pair {
    int32_t first;
    float second;
    int16_t rest[3];
};

__aicore__ inline GlobalTensor<int32_t> Gm(__gm__ int32_t* address)
{
    GlobalTensor<int32_t> tensor;
    tensor.SetGlobalBuffer(address);
    return tensor;
}

__aicore__ inline LocalTensor<int32_t> Tile(uint32_t place = 0) { return {TPosition::VECCALC, 4 * TILE * place, TILE}; }
__aicore__ inline void Flush(__gm__ int32_t* y) { DataCacheCleanAndInvalid<int32_t, CacheLine::ENTIRE_DATA_CACHE>(Gm(y)); }

__aicore__ inline void Store(__gm__ int32_t* y, const LocalTensor<int32_t>& tile, uint32_t count = 8)
{
    PipeBarrier<PIPE_ALL>();
    DataCopy(Gm(y), tile, count);
    PipeBarrier<PIPE_ALL>();
}

__aicore__ inline void Put(__gm__ int32_t* y, int32_t value) { Duplicate(Tile(), value, 8), Store(y, Tile()); }

// Loops of scalar accesses of every width and pattern, between copies and vector calls.
template <typename Machine>
inline void Walk(Machine machine, uint32_t seed)
{
    const auto draw = [&](uint32_t end) { return (seed = seed * 1664525 + 1013904223) / 256 % end; };
    uint32_t sum = 0;
    for (int step = 0; step < 24; ++step) {
        const uint32_t kind = draw(8), count = 1 + draw(step % 4 ? 60 : 900), first = draw(WORDS), stride = 1 + draw(3) * 19;
        if (kind == 0) machine.Load(first % (WORDS - TILE));
        if (kind == 1) machine.AddToTile(draw(9));
        if (kind == 2) machine.Save(first % (WORDS - TILE));
        for (uint32_t i = 0; i < count && kind > 2; ++i) {
            const uint32_t at = kind % 2 ? draw(WORDS) : (first + i * stride) % WORDS;
            sum += machine.Get(at) + machine.GetFromTile(at % TILE);
            if (kind == 4) machine.SetByte(4 * at + i % 4, sum);
            if (kind > 4) machine.Set((at + 5) % WORDS, sum);
            if (kind > 5) machine.SetInTile(i % TILE, sum);
        }
    }
    machine.Save(0);
}

struct OnCore {
    __gm__ int32_t* y;
    bool flushes;

    __aicore__ int32_t Get(uint32_t at) { return Gm(y).GetValue(at); }
    __aicore__ void Set(uint32_t at, int32_t value) { y[at] = value; }
    __aicore__ void SetByte(uint32_t at, uint8_t value) { reinterpret_cast<__gm__ uint8_t*>(y)[at] = value; }
    __aicore__ int32_t GetFromTile(uint32_t at) { return Tile().GetValue(at); }
    __aicore__ void SetInTile(uint32_t at, int32_t value) { Tile()(at) = value; }
    __aicore__ void AddToTile(int32_t value) { PipeBarrier<PIPE_MTE2>(), Adds(Tile(), Tile(), value, TILE); }
    __aicore__ void Save(uint32_t first) { Settle(), Store(y + first, Tile(), TILE); }

    __aicore__ void Load(uint32_t first)
    {
        Settle();
        DataCopy(Tile(), Gm(y + first), TILE);
        SetFlag<HardEvent::MTE2_V>(EVENT_ID0), WaitFlag<HardEvent::MTE2_V>(EVENT_ID0);
    }

    __aicore__ void Settle()
    {
        if (flushes) Flush(y);
        PipeBarrier<PIPE_ALL>();
    }
};

struct OnHost {
    int32_t* y;
    uint32_t tile[TILE];

    uint32_t Get(uint32_t at) { return y[at]; }
    void Set(uint32_t at, int32_t value) { y[at] = value; }
    void SetByte(uint32_t at, uint8_t value) { reinterpret_cast<uint8_t*>(y)[at] = value; }
    uint32_t GetFromTile(uint32_t at) { return tile[at]; }
    void SetInTile(uint32_t at, uint32_t value) { tile[at] = value; }
    void AddToTile(uint32_t value) { for (uint32_t& each : tile) each += value; }
    void Save(uint32_t first) { memcpy(y + first, tile, sizeof tile); }
    void Load(uint32_t first) { memcpy(tile, y + first, sizeof tile); }
};

int32_t scale = 1;
int32_t status;
static int32_t table[] = {10, 20, 30};
static int32_t total;
__BLOCK_LOCAL__ int32_t own;
static volatile __gm__ uint32_t turns[16];
static __gm__ uint32_t cachedTurns[16];

__aicore__ inline void AddOne(__gm__ int32_t* y)
{
    DataCopy(Tile(), Gm(y), 8);
    PipeBarrier<PIPE_ALL>();
    Adds(Tile(), Tile(), 1, 8);
    Store(y, Tile());
}

#define CASES(X)                                                                                                      \
    X(walk) X(unflushed) X(after_store) X(before_load) X(add) X(zeros) X(by_tensor) X(by_pointer) X(past_end)         \
    X(on_host) X(structs) X(swap) X(size) X(stale) X(lines) X(equal) X(scaled) X(reported) X(tabled) X(totalled) X(owned) \
    X(in_turn) X(cached_turn)
#define AS_MEMBER(name) name,
#define AS_TEXT(name) #name,
enum class Case { CASES(AS_MEMBER) };

__global__ __vector__ void kernel(Case which, __gm__ int32_t* y, __gm__ int32_t* fresh, int32_t* onHost, int32_t number)
{
    const uint32_t block = GetBlockIdx();
    int32_t sum = 0;
    switch (which) {
    case Case::walk:
    case Case::unflushed:
        Duplicate(Tile(), 0, TILE);
        return Walk(OnCore{y + block * WORDS, which == Case::walk}, number + block);
    case Case::after_store:
        Put(y + 16, 7);
        return Put(y, y[16]);
    case Case::before_load:
        DataCopy(Tile(), Gm(y + 16), 8);
        Store(y, Tile());
        y[16] = 99;
        return;
    case Case::add:
        y[number * block] += 5;  // add
        return;
    case Case::zeros:
        for (int i = 0; i < number; ++i) fresh[i] = 0;
        Flush(fresh);
        DataCopy(Tile(), Gm(fresh), 8);  // zeros
        return Store(y, Tile());
    case Case::by_tensor:
        for (int i = 0; i < number; ++i) sum += Gm(y).GetValue(128 * i);
        return Put(y, sum);
    case Case::by_pointer:
        for (int i = 0; i < number; ++i) sum += y[128 * i];
        return Put(y, sum);
    case Case::past_end:
        for (int i = 0; i < number; ++i) fresh[3 * i] = i;  // past_end
        return;
    case Case::on_host:
        return Put(y, *(number ? onHost : y + 9));  // on_host
    case Case::structs: {
        auto* inUb = reinterpret_cast<__ubuf__ Pair*>(Tile(1).GetPhyAddr());
        const Pair pair{number, 2.5f, {1, 2, 3}};
        *reinterpret_cast<__gm__ Pair*>(fresh) = pair;
        Flush(fresh);
        __builtin_memcpy(inUb, fresh, sizeof pair);
        __builtin_memset(inUb + 1, 1, 16);
        return Store(y, Tile(1));
    }
    case Case::swap: {
        DataCopy(Tile(), Gm(y), 8);
        auto kept = Tile()(0);
        Tile()(0) = Tile()(1), Tile()(1) = kept, ++Tile()(2);
        Store(y, Tile());
        Gm(y)(3) *= 2;
        return;
    }
    case Case::size: {
        GlobalTensor<int32_t> tensor;
        number ? tensor.SetGlobalBuffer(y, number) : tensor.SetGlobalBuffer(y);
        return Put(y, tensor.GetSize());  // size
    }
    case Case::stale:  // The line is stale until `number` others have pushed it out.
        sum = y[16] - 16;
        Put(y + 16, 7);
        for (int i = 0; i < number; ++i) sum += y[32 + 16 * i] < 0;
        for (int i = 0; i < 20; ++i) sum += Gm(y).GetValue(16 + i % 8);  // stale
        return Put(y, sum);
    case Case::lines:  // One loop writes four lines, and the third is flushed.
        for (int i = 0; i < 64; ++i) Gm(fresh).SetValue(i, i);
        DataCacheCleanAndInvalid<int32_t, CacheLine::SINGLE_CACHE_LINE>(Gm(fresh + 32));
        PipeBarrier<PIPE_ALL>();
        DataCopy(Tile(), Gm(fresh + number), 8);  // lines
        return Store(y, Tile());
    case Case::equal:
        for (int i = 0; i < 100; ++i) Gm(y).SetValue(i, i == 70 ? number * block : 3);  // equal
        return;
    case Case::scaled:
        return Put(y, scale);  // scaled
    case Case::reported:
        status = 2;  // reported
        return;
    case Case::tabled:
        return Put(y + 8 * block, table[number]);
    case Case::totalled:
        return Put(y + 8 * block, total += number);  // totalled
    case Case::owned:
        return Put(y + 8 * block, own += number);
    case Case::in_turn:
        for (int i = 0; i < 200 && turns[number] != block; ++i) {}
        AddOne(y);
        turns[number] = turns[number] + 1;
        return;
    case Case::cached_turn:
        for (int i = 0; i < 200 && cachedTurns[number] != block; ++i) {}
        AddOne(y);
        ++cachedTurns[number];  // cached_turn
        return;
    }
}

int main(int, char** argv)
{
    const std::string names[] = {CASES(AS_TEXT)};
    const auto which = Case(std::find(std::begin(names), std::end(names), argv[1]) - names);
    int32_t number = atoi(argv[2]), *y, *fresh;
    const uint32_t blocks = atoi(argv[3]), size = 4 * WORDS * blocks;
    std::vector<int32_t> wanted(WORDS * blocks), got(wanted.size());
    for (size_t i = 0; i < wanted.size(); ++i) wanted[i] = i;
    if (which == Case::scaled && number) scale = number;

    aclInit(nullptr);
    aclrtSetDevice(0);
    aclrtMalloc(reinterpret_cast<void**>(&y), size, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMalloc(reinterpret_cast<void**>(&fresh), 256, ACL_MEM_MALLOC_HUGE_FIRST);
    aclrtMemcpy(y, size, wanted.data(), size, ACL_MEMCPY_HOST_TO_DEVICE);
    kernel<<<blocks, nullptr, nullptr>>>(which, y, fresh, &number, number);
    aclrtSynchronizeDevice();
    aclrtMemcpy(got.data(), size, y, size, ACL_MEMCPY_DEVICE_TO_HOST);
    for (int i = 0; i < 5; ++i) std::printf("%d ", got[i]);
    for (uint32_t block = 0; block < blocks; ++block) Walk(OnHost{&wanted[block * WORDS], {}}, number + block);
    return status + (which == Case::walk && got != wanted);
}
