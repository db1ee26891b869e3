// The structs of atvoss, the vendor's library of kernel templates. A tiling that does without the templates may hold them.
#pragma once

#include "ascendc/host_api/tiling/template_argument.h"
#include "op_common/op_host/util/platform_util.h"
#include "register/tilingdata_base.h"

namespace Ops::Base {

using namespace optiling;

constexpr uint64_t CACHE_BUF_SIZE = 16 * 1024;

struct ReduceOpCompileInfo {
    uint64_t vectorCoreNum = 0, ubSize = 0, cacheLineSize = 0, ubBlockSize = 0, vRegSize = 0;
};

struct ReduceOpInputParam {
    uint32_t reservedSize = 0, reservedNode = 0;
    bool isTailAOne = false;
    ge::DataType inputDtype = ge::DT_UNDEFINED, promoteDtpye = ge::DT_UNDEFINED;
    std::vector<int64_t> axes, shape, dimStrides;
};

struct ReduceTilingKey {
    uint32_t patternID = 0, loopARCount = 0, loopInnerARCount = 0;
    bool isContiguous = true, batchInvariant = false;
};

struct ElewiseCompileInfo {
    uint64_t coreNum = 0, ubSize = 0;
};

struct EleBaseTilingData {
    int64_t dim0;
    int32_t coreNum, ubFormer;
    int64_t blockFormer, blockNum, ubLoopOfFormerBlock, ubLoopOfTailBlock, ubTailOfFormerBlock, ubTailOfTailBlock, elemNum;
    uint64_t scheMode;
};

}  // namespace Ops::Base
