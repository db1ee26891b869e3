// GEMM through aclblas.
#pragma once

#include "acl/acl.h"

enum aclTransType { ACL_TRANS_N, ACL_TRANS_T, ACL_TRANS_NZ, ACL_TRANS_NZ_T };
enum aclComputeType { ACL_COMPUTE_HIGH_PRECISION, ACL_COMPUTE_LOW_PRECISION };

ASCEND_SIM_INLINE aclError aclblasGemmEx(aclTransType transA, aclTransType transB, aclTransType transC, int m, int n,
    int k, const void* alpha, const void* matrixA, int lda, aclDataType typeA, const void* matrixB, int ldb,
    aclDataType typeB, const void* beta, void* matrixC, int ldc, aclDataType typeC, aclComputeType precision,
    aclrtStream stream)
{
    const int sizes[] = {m, n, k};
    const int64_t matrices[][4] = {{transA, reinterpret_cast<intptr_t>(matrixA), lda, typeA},
                                   {transB, reinterpret_cast<intptr_t>(matrixB), ldb, typeB},
                                   {transC, reinterpret_cast<intptr_t>(matrixC), ldc, typeC}};
    const void* scalars[] = {alpha, beta};
    return ascend_sim::Status("gemm", sizes, matrices, scalars, int(precision), stream);
}
