#include "kernel_operator.h"
#include "kernel_operator_list_tensor_intf.h"
#include "scale_each_tiling.h"

using namespace AscendC;

extern "C" __global__ __aicore__ void scale_each(GM_ADDR x, GM_ADDR factor, GM_ADDR y, GM_ADDR sum, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(ScaleEachTiling);
    GET_TILING_DATA(data, tiling);
    TPipe pipe;
    TBuf<TPosition::VECCALC> buffer;
    pipe.InitBuffer(buffer, 64);
    const LocalTensor<float> row = buffer.Get<float>(), total = row[8];
    GlobalTensor<float> gm;
    gm.SetGlobalBuffer((__gm__ float*)factor);
    const float scale = gm.GetValue(0);
    Duplicate(total, 0.0f, 8);
    const ListTensorDesc from(x), to(y);
    for (uint32_t place = 0; place < from.GetSize() && place < data.tensors; ++place) {
        gm.SetGlobalBuffer(from.GetDataPtr<float>(place));
        DataCopy(row, gm, 8);
        PipeBarrier<PIPE_ALL>();
        Muls(row, row, scale, 8);
        Add(total, total, row, 8);
        PipeBarrier<PIPE_ALL>();
        gm.SetGlobalBuffer(to.GetDataPtr<float>(place));
        DataCopy(gm, row, 8);
        PipeBarrier<PIPE_ALL>();
    }
    if (!data.wantsSum) return;
    WholeReduceSum(row, total, 8, 1, 1, 1, 8);
    PipeBarrier<PIPE_ALL>();
    gm.SetGlobalBuffer((__gm__ float*)sum);
    DataCopyPad(gm, row, {1, sizeof(float), 0, 0, 0});
}
