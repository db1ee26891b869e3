"""The names that programs for the Ascend 950 use, and that Atlas A2 and A3 refuse."""

# The high-level calls that the manual has for Ascend 950 alone.
_CALLS = """AntiQuantize BitwiseAnd BitwiseNot BitwiseOr BitwiseXor Dequantize Fma Hypot IsInf IsNan
    LogicalAnd LogicalAnds LogicalNot LogicalOr LogicalOrs LogicalXor Quantize Rint SinCos Where"""
LACKS_IT = "belongs to Ascend 950, and Atlas A2 and A3 lack it; give --soc Ascend950PR_9589"

LACKING = {
    LACKS_IT: (
        r"MicroAPI|Reg|Simt|Mutex\w*|__sim[dt]_\w+|__VEC_SCOPE__|asc_vf_call|VF_CALL|RegTensor|MaskReg"
        r"|\w+C310|\w+Arch3510|LoadData2DMxParams\w*|Dn2NzParams|NdDma\w*|MmadMx|Matmul\w*WithScale\w*"
        r"|\w*(fp|float)[48]_e\w+|hifloat8_t"
        r"|MultiCopy\w+|kDefault(NdDma|MultiCopy)Config|\w*LoopModePara\w*|DataCopyMVType|PaddingMode"
        r"|\w+MutexID|Atomic(Add|Max|Min|Cas|Exch)|GetRuntimeUBSize|GetSsbufBaseAddr|NumericLimits|MarkStamp"
        r"|SyncAllConfig|DataCopyL1ToUB|(set|wait)_intra_block|(get|rls)_buf|\w*nddma\w*|copy_gm_to_[uc]buf_align_v2"
        r"|(Atan|Cos|Erf|Fmod|Power|Sin|Tanh)(Algo|Config)|Clamp|IsFinite"
        rf"|{'|'.join(_CALLS.split())}"
        r"|Ascend(De|Anti)?Quant(Policy|Param)|Ascend(De|Anti)QuantConfig|(Q|Deq|AntiQ)uantize(Config|Policy|Params)?"
        r"|Sort(Config|Type)|TopK(Config|Algo|Order)|BroadcastTiling|GetBroadcastTilingInfo|PhiloxRandom\w*"
    ),
}
REFUSED_TILINGS = [
    f"Get{name}{end}" for name in _CALLS.split() for end in ("MaxMinTmpSize", "TmpBufferFactorSize")
]
