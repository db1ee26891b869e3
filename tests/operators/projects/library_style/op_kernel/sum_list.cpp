#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"
#include "sum_list_tiling.h"

using namespace AscendC;

template <typename T, uint32_t step, bool throughWorkspace>
__global__ __aicore__ void sum_list(GM_ADDR terms, [[maybe_unused]] GM_ADDR window, GM_ADDR total, GM_ADDR totalOut, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(SumListTiling);
    GET_TILING_DATA(data, tiling);
    const uint32_t length = data.span.length;
    SetSysWorkspace(workspace);
    [[maybe_unused]] GM_ADDR const spare = GetUserWorkspace(workspace);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 2 * length * sizeof(T));
    const LocalTensor<T> sum = buffer.Get<T>(), term = sum[length];
    GlobalTensor<T> from, to;
    from.SetGlobalBuffer((__gm__ T*)total);
    DataCopy(sum, from, length);
    const ListTensorDesc list(terms);
    for (uint32_t place = 0; place < list.GetSize(); ++place) {
        from.SetGlobalBuffer(list.GetDataPtr<T>(place) + data.span.first);
        DataCopy(term, from, length);
        PipeBarrier<PIPE_ALL>();
        for (uint32_t at = 0; at < length; at += step) Muls(term[at], term[at], T(data.signs[place]), step);
        Add(sum, sum, term, length);
        PipeBarrier<PIPE_ALL>();
    }
    if constexpr (throughWorkspace) {
        to.SetGlobalBuffer((__gm__ T*)spare);
        from.SetGlobalBuffer((__gm__ T*)workspace);
        DataCopy(to, sum, length);
        PipeBarrier<PIPE_ALL>();
        DataCopy(sum, from, length);
        PipeBarrier<PIPE_ALL>();
    }
    to.SetGlobalBuffer((__gm__ T*)totalOut);
    DataCopy(to, sum, length);
}
