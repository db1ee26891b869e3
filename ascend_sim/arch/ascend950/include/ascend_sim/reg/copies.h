// The loads and stores of the Reg API. Each has two names, so reg.h includes this once for each set of them.

namespace AscendC::Reg {

// Aligned loads: from a pointer, from one that then moves on, and at an offset.

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD(U& dst, __ubuf__ T* src) { ascend_sim::reg::Load<dist>(ascend_sim::reg::AddressOf(src), dst); }

template <typename T = DefaultType, PostLiteral post, LoadDist dist = LoadDist::DIST_NORM, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD(U& dst, __ubuf__ T*& src, int32_t stride) { ascend_sim::reg::Load<dist>(ascend_sim::reg::Stepped<post>(src, stride * sizeof(T)), dst); }

template <typename T = DefaultType, LoadDist dist = LoadDist::DIST_NORM, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD(U& dst, __ubuf__ T* src, AddrReg offset) { ascend_sim::reg::Load<dist>(ascend_sim::reg::AddressOf(src) + offset.bytes, dst); }

template <typename T = DefaultType, LoadDist dist, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD(U& dst0, U& dst1, __ubuf__ T* src) { ascend_sim::reg::Load<dist>(ascend_sim::reg::AddressOf(src), dst0, dst1); }

template <typename T = DefaultType, PostLiteral post, LoadDist dist, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD(U& dst0, U& dst1, __ubuf__ T*& src, int32_t stride)
{
    ascend_sim::reg::Load<dist>(ascend_sim::reg::Stepped<post>(src, stride * sizeof(T)), dst0, dst1);
}

template <typename T = DefaultType, LoadDist dist, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD(U& dst0, U& dst1, __ubuf__ T* src, AddrReg offset)
{
    ascend_sim::reg::Load<dist>(ascend_sim::reg::AddressOf(src) + offset.bytes, dst0, dst1);
}

// Aligned stores, in the same three forms.

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE(__ubuf__ T* dst, U& src, MaskReg& mask) { ascend_sim::reg::Store<dist>(ascend_sim::reg::AddressOf(dst), mask, src); }

template <typename T = DefaultType, PostLiteral post, StoreDist dist = StoreDist::DIST_NORM, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE(__ubuf__ T*& dst, U& src, int32_t stride, MaskReg& mask)
{
    ascend_sim::reg::Store<dist>(ascend_sim::reg::Stepped<post>(dst, stride * sizeof(T)), mask, src);
}

template <typename T = DefaultType, StoreDist dist = StoreDist::DIST_NORM, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE(__ubuf__ T* dst, U& src, AddrReg offset, MaskReg& mask)
{
    ascend_sim::reg::Store<dist>(ascend_sim::reg::AddressOf(dst) + offset.bytes, mask, src);
}

template <typename T = DefaultType, StoreDist dist, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE(__ubuf__ T* dst, U& src0, U& src1, MaskReg& mask) { ascend_sim::reg::Store<dist>(ascend_sim::reg::AddressOf(dst), mask, src0, src1); }

template <typename T = DefaultType, StoreDist dist, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE(__ubuf__ T* dst, U& src0, U& src1, AddrReg offset, MaskReg& mask)
{
    ascend_sim::reg::Store<dist>(ascend_sim::reg::AddressOf(dst) + offset.bytes, mask, src0, src1);
}

// Eight blocks at a stride. The chip's fields for the two strides have 16 bits.

template <typename T = DefaultType, DataCopyMode, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD(U& dst, __ubuf__ T* src, uint32_t blockStride, MaskReg& mask)
{
    ascend_sim::reg::Make<U>("load_blocks", dst, {ascend_sim::reg::AddressOf(src), uint16_t(blockStride), ascend_sim::reg::NumberOf(dst), true}, mask);
}

template <typename T = DefaultType, DataCopyMode, PostLiteral post, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD(U& dst, __ubuf__ T*& src, uint32_t blockStride, uint32_t repeatStride, MaskReg& mask)
{
    const uint32_t address = ascend_sim::reg::Stepped<post>(src, int16_t(repeatStride) * ONE_BLOCK_SIZE);
    ascend_sim::reg::Make<U>("load_blocks", dst, {address, uint16_t(blockStride), ascend_sim::reg::NumberOf(dst), true}, mask);
}

template <typename T = DefaultType, DataCopyMode, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE(__ubuf__ T* dst, U& src, uint32_t blockStride, MaskReg& mask)
{
    ascend_sim::reg::Note<U>("store_blocks", 0, {ascend_sim::reg::AddressOf(dst), uint16_t(blockStride)}, src, mask);
}

template <typename T = DefaultType, DataCopyMode, PostLiteral post, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE(__ubuf__ T*& dst, U& src, uint32_t blockStride, uint32_t repeatStride, MaskReg& mask)
{
    const uint32_t address = ascend_sim::reg::Stepped<post>(dst, int16_t(repeatStride) * ONE_BLOCK_SIZE);
    ascend_sim::reg::Note<U>("store_blocks", 0, {address, uint16_t(blockStride)}, src, mask);
}

// Masks. Their strides count bytes.

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD(MaskReg& mask, __ubuf__ T* src) { ascend_sim::reg::LoadMask<dist>(ascend_sim::reg::AddressOf(src), mask); }

template <typename T, PostLiteral post, MaskDist dist = MaskDist::DIST_NORM>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD(MaskReg& mask, __ubuf__ T*& src, int32_t stride) { ascend_sim::reg::LoadMask<dist>(ascend_sim::reg::Stepped<post>(src, stride), mask); }

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD(MaskReg& mask, __ubuf__ T* src, AddrReg offset) { ascend_sim::reg::LoadMask<dist>(ascend_sim::reg::AddressOf(src) + offset.bytes, mask); }

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE(__ubuf__ T* dst, MaskReg& mask) { ascend_sim::reg::StoreMask<dist>(ascend_sim::reg::AddressOf(dst), mask); }

template <typename T, PostLiteral post, MaskDist dist = MaskDist::DIST_NORM>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE(__ubuf__ T*& dst, MaskReg& mask, int32_t stride) { ascend_sim::reg::StoreMask<dist>(ascend_sim::reg::Stepped<post>(dst, stride), mask); }

template <typename T, MaskDist dist = MaskDist::DIST_NORM>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE(__ubuf__ T* dst, MaskReg& mask, AddrReg offset) { ascend_sim::reg::StoreMask<dist>(ascend_sim::reg::AddressOf(dst) + offset.bytes, mask); }

// Unaligned loads.

template <typename T>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD_PRE(UnalignReg& held, __ubuf__ T* src) { ascend_sim::reg::Prime(ascend_sim::reg::AddressOf(src), held); }

template <typename T>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD_PRE(UnalignReg& held, __ubuf__ T* src, AddrReg& offset) { ascend_sim::reg::Prime(ascend_sim::reg::AddressOf(src) + offset.bytes, held); }

template <typename T = DefaultType, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD_UNALIGNED(U& dst, UnalignReg& held, __ubuf__ T* src)
{
    ascend_sim::reg::LoadUnaligned(ascend_sim::reg::AddressOf(src), VECTOR_REG_WIDTH, held, dst);
}

template <typename T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD_UNALIGNED(U& dst, UnalignReg& held, __ubuf__ T*& src, uint32_t stride)
{
    ascend_sim::reg::LoadUnaligned(ascend_sim::reg::AddressOf(src), stride * sizeof(T), held, dst);
    ascend_sim::reg::Stepped<post>(src, stride * sizeof(T));
}

template <typename T = DefaultType, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_LOAD_UNALIGNED(U& dst, UnalignReg& held, __ubuf__ T*& src, AddrReg& offset, uint32_t)
{
    ascend_sim::reg::LoadUnaligned(ascend_sim::reg::AddressOf(src) + offset.bytes, VECTOR_REG_WIDTH, held, dst);
}

// Unaligned stores.

template <typename T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE_UNALIGNED(__ubuf__ T*& dst, U& src, UnalignReg& held, uint32_t count)
{
    ascend_sim::reg::StoreUnaligned<U>("store_unaligned", ascend_sim::reg::AddressOf(dst), count * sizeof(T), held, src);
    ascend_sim::reg::Stepped<post>(dst, count * sizeof(T));
}

template <typename T = DefaultType, PostLiteral = PostLiteral::POST_MODE_UPDATE, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE_UNALIGNED(__ubuf__ T*& dst, U& src, UnalignReg& held, AddrReg& offset)
{
    ascend_sim::reg::StoreUnaligned<U>("store_unaligned", ascend_sim::reg::AddressOf(dst) + offset.bytes, VECTOR_REG_WIDTH, held, src);
    offset.bytes += VECTOR_REG_WIDTH;
}

template <typename T = DefaultType, PostLiteral post = PostLiteral::POST_MODE_UPDATE, typename U>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE_UNALIGNED(__ubuf__ T* dst, U& src, UnalignReg& held)
{
    ascend_sim::reg::Note<U, U, post>("store_squeezed", 0, {ascend_sim::reg::AddressOf(dst), 0, held.next}, src);
    held.next = ascend_sim::reg::SOMEWHERE;
}

template <typename T>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE_UNALIGNED(__ubuf__ T*& dst, MaskReg& mask, UnalignReg& held)
{
    constexpr uint32_t bytes = VECTOR_REG_WIDTH / sizeof(T) / 8;
    const uint32_t address = ascend_sim::reg::Stepped<PostLiteral::POST_MODE_UPDATE>(dst, bytes);
    ascend_sim::reg::StoreUnaligned<RegTensor<T>>("store_mask_unaligned", address, bytes, held, mask);
}

template <typename T, PostLiteral post = PostLiteral::POST_MODE_UPDATE>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE_POST(__ubuf__ T*& dst, UnalignReg& held, int32_t stride)
{
    ascend_sim::reg::Post(ascend_sim::reg::Stepped<post>(dst, stride * sizeof(T)), held);
}

template <typename T>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE_POST(__ubuf__ T*& dst, UnalignReg& held, AddrReg& offset) { ascend_sim::reg::Post(ascend_sim::reg::AddressOf(dst) + offset.bytes, held); }

template <typename T>
ASCEND_SIM_INLINE void ASCEND_SIM_STORE_POST(__ubuf__ T* dst, UnalignReg& held) { ascend_sim::reg::Post(ascend_sim::reg::AddressOf(dst), held); }

// By indices.

template <typename T0 = DefaultType, typename T1, typename T2 = DefaultType, typename S, typename V>
ASCEND_SIM_INLINE void ASCEND_SIM_INDEXED(Gather)(S& dst, __ubuf__ T1* base, V& index, MaskReg& mask)
{
    ascend_sim::reg::Make<V, sizeof(T1)>("gather", dst, {ascend_sim::reg::AddressOf(base), 0, ascend_sim::reg::NumberOf(dst), true}, index, mask);
}

template <typename T = DefaultType, typename U, typename V>
ASCEND_SIM_INLINE void ASCEND_SIM_INDEXED(GatherB)(U& dst, __ubuf__ T* base, V& index, MaskReg& mask)
{
    ascend_sim::reg::Make<V>("gather_blocks", dst, {ascend_sim::reg::AddressOf(base), 0, ascend_sim::reg::NumberOf(dst), true}, index, mask);
}

template <typename T = DefaultType, typename U = DefaultType, typename S, typename V>
ASCEND_SIM_INLINE void ASCEND_SIM_INDEXED(Scatter)(__ubuf__ T* base, S& src, V& index, MaskReg& mask)
{
    ascend_sim::reg::Note<S, V>("scatter", 0, {ascend_sim::reg::AddressOf(base)}, src, index, mask);
}

}  // namespace AscendC::Reg

#undef ASCEND_SIM_LOAD
#undef ASCEND_SIM_STORE
#undef ASCEND_SIM_LOAD_PRE
#undef ASCEND_SIM_LOAD_UNALIGNED
#undef ASCEND_SIM_STORE_UNALIGNED
#undef ASCEND_SIM_STORE_POST
#undef ASCEND_SIM_INDEXED
