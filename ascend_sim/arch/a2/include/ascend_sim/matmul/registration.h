// Matmul, and REGIST_MATMUL_OBJ, which takes Matmul objects, each perhaps with a pointer to its tiling after it.
#pragma once

#include "ascend_sim/matmul/client.h"
#include "ascend_sim/matmul/constant_tiling.h"

namespace ascend_sim::mm {

template <typename T>
constexpr bool IS_TILING = std::is_pointer_v<std::decay_t<T>> || std::is_null_pointer_v<std::decay_t<T>>;

// Calls `visit` with each object, its number, its tiling and whether it was given one, which may be null.
template <int number = 0, typename Visit>
ASCEND_SIM_INLINE void ForEachObject(const Visit&) {}

template <int number = 0, typename Visit, typename Object>
ASCEND_SIM_INLINE void ForEachObject(const Visit& visit, Object& object) { visit(object, number, nullptr, false); }

template <int number = 0, typename Visit, typename Object, typename Next, typename... Rest>
ASCEND_SIM_INLINE void ForEachObject(const Visit& visit, Object& object, Next&& next, Rest&&... rest)
{
    if constexpr (IS_TILING<Next>) visit(object, number, (const TCubeTiling*)next, true), ForEachObject<number + 1>(visit, rest...);
    else visit(object, number, nullptr, false), ForEachObject<number + 1>(visit, next, rest...);
}

template <typename... Given>
void InitEach(Given&&... given)
{
    ForEachObject([](auto& object, int, const TCubeTiling* tiling, bool hasTiling) { if (hasTiling) object.Init(tiling); }, given...);
}

template <typename First, typename... Rest>
constexpr bool HasServer()
{
    static_assert((1 + ... + !IS_TILING<Rest>) <= MOST_OBJECTS, "Matmul's REGIST_MATMUL_OBJ takes at most eight objects");
    return !std::decay_t<First>::Kind::isDualMaster;
}

template <typename... Given>
void Serve(Given&... given)
{
    for (bool stays = false;;) {
        // The first number says whether a vector core is left, and the second which one has spoken.
        const Value* got = Ask<CubeWork>("matmul_receive", stays);
        if (got[0].integer == 0) return;
        const int client = got[1].As<int>();
        const Message message = PartOf<Message>(got + 2);
        stays = false;
        if (message.request == Request::NONE) continue;
        ForEachObject([&](auto& object, int number, const TCubeTiling*, bool) {
            if (number == int(message.object)) stays = object.service.Serve(message, got + 2, client);
        }, given...);
    }
}

template <typename Work>
ASCEND_SIM_INLINE const Value* Start(const char* side, uint8_t* workspace)
{
    return workspace ? Ask<Work>(side, At(workspace)) : Ask<Work>(side);
}

// Says whether the kernel ends here, as it does on a cube core that has been a server.
template <typename... Given>
bool RunServer(uint8_t* workspace, Given&&... given)
{
    constexpr bool hasServer = HasServer<Given...>();
    const int clients = hasServer ? Start<CubeWork>("matmul_start_server", workspace)->As<int>() : 1;
    if constexpr (PASSES_UB_TO_L1) takesTilesFromUb = clients == 2;
    ForEachObject([&](auto& object, int number, const TCubeTiling* tiling, bool) {
        constexpr bool isConstant = std::decay_t<decltype(object)>::Kind::constants.depthA1 != -1;
        object.Join(number, nullptr);
        for (int client = 0; client < clients && (tiling != nullptr || isConstant); ++client) object.service.Init(client, tiling);
    }, given...);
    if constexpr (hasServer) Serve(given...);
    return hasServer;
}

// A vector core's side. As it goes out of scope, it tells the server that this core is done.
template <bool hasServer>
struct Registration {
    template <typename... Given>
    ASCEND_SIM_INLINE explicit Registration(uint8_t* workspace, Given&&... given)
    {
        ForEachObject([](auto& object, int number, const TCubeTiling* tiling, bool) { object.Join(number, tiling); }, given...);
        if constexpr (hasServer) Start<VectorWork>("matmul_start_client", workspace);
    }

    ASCEND_SIM_INLINE ~Registration()
    {
        if constexpr (hasServer) Tell<VectorWork>("matmul_quit");
    }
};

template <typename... Given>
Registration(uint8_t*, Given&&...) -> Registration<HasServer<Given...>()>;

}  // namespace ascend_sim::mm

namespace AscendC {

#ifdef ASCENDC_CUBE_ONLY
template <ASCEND_SIM_MATMUL_PARAMETERS>
using Matmul = MatmulImpl<ASCEND_SIM_MATMUL_ARGUMENTS>;
#else
template <ASCEND_SIM_MATMUL_PARAMETERS>
class Matmul : public ascend_sim::mm::Client<ascend_sim::mm::Kind<ASCEND_SIM_MATMUL_ARGUMENTS>> {};
#endif

}  // namespace AscendC

// The TPipe must exist, and is then known without the argument.
#if defined(ASCENDC_CUBE_ONLY) && ASCEND_SIM_CUBE_BUILD
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) (void)(pipe), ::ascend_sim::mm::InitEach(__VA_ARGS__)
#elif defined(ASCENDC_CUBE_ONLY)
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) return
#elif ASCEND_SIM_CUBE_BUILD
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) if ((void)(pipe), ::ascend_sim::mm::RunServer(workspace, __VA_ARGS__)) return; else (void)0
#else
#define REGIST_MATMUL_OBJ(pipe, workspace, ...) const ::ascend_sim::mm::Registration ascendSimRegistration(((void)(pipe), workspace), __VA_ARGS__)
#endif
#define REGIST_MATMUL_OBJ_STATIC REGIST_MATMUL_OBJ
#define REGIST_CUBE_OBJ REGIST_MATMUL_OBJ
