// What a tensor may say of its shape: a ShapeInfo at run time, or a TensorTrait with a Layout in its type.
// Instructions read none of it.
#pragma once

#include "ascend_sim/basics.h"
#include "ascend_sim/enums.h"

#ifndef K_MAX_SHAPE_DIM
#define K_MAX_SHAPE_DIM 8
#endif

namespace ascend_sim {

template <typename T>
constexpr bool isStatic = false;
template <size_t number>
constexpr bool isStatic<AscendC::Std::Int<number>> = true;
template <typename... Modes>
constexpr bool isStatic<std::tuple<Modes...>> = (isStatic<Modes> && ...);

template <typename Shape>
constexpr uint64_t CountOf(const Shape& shape)
{
    if constexpr (!AscendC::Std::is_tuple_v<Shape>) return shape;
    else return std::apply([](const auto&... modes) { return (uint64_t{1} * ... * CountOf(modes)); }, shape);
}

// The elements that a layout takes up, with the padding that its strides leave.
template <typename Shape, typename Stride>
constexpr uint64_t RoomOf(const Shape& shape, const Stride& stride)
{
    if constexpr (!AscendC::Std::is_tuple_v<Shape>) {
        return uint64_t(shape) * uint64_t(stride);
    } else {
        const auto ofShapes = [&](const auto&... shapes) {
            return std::apply([&](const auto&... strides) { return std::max({uint64_t{0}, RoomOf(shapes, strides)...}); }, stride);
        };
        return std::apply(ofShapes, shape);
    }
}

}  // namespace ascend_sim

namespace AscendC {

struct ShapeInfo {
    uint8_t shapeDim = 0;
    uint8_t originalShapeDim = 0;
    uint32_t shape[K_MAX_SHAPE_DIM];
    uint32_t originalShape[K_MAX_SHAPE_DIM];
    DataFormat dataFormat = DataFormat::ND;

    ShapeInfo() {}
    ShapeInfo(uint8_t dims, const uint32_t sizes[], DataFormat format = DataFormat::ND)
        : ShapeInfo(dims, sizes, dims, sizes, format) {}
    ShapeInfo(uint8_t dims, const uint32_t sizes[], uint8_t originalDims, const uint32_t originalSizes[], DataFormat format)
        : shapeDim(dims), originalShapeDim(originalDims), dataFormat(format)
    {
        if (std::max(dims, originalDims) > K_MAX_SHAPE_DIM) ascend_sim::Fail("dims <= K_MAX_SHAPE_DIM");
        std::copy_n(sizes, dims, shape);
        std::copy_n(originalSizes, originalDims, originalShape);
    }
};

inline uint64_t GetShapeSize(const ShapeInfo& info)
{
    uint64_t count = 1;
    for (int dim = 0; dim < info.shapeDim; ++dim) count *= info.shape[dim];
    return count;
}

template <typename... Modes>
using Shape = std::tuple<Modes...>;
template <typename... Modes>
using Stride = std::tuple<Modes...>;
template <typename... Modes>
using Coord = std::tuple<Modes...>;

template <typename... Modes>
constexpr Shape<Modes...> MakeShape(const Modes&... modes) { return Shape<Modes...>(modes...); }
template <typename... Modes>
constexpr Stride<Modes...> MakeStride(const Modes&... modes) { return Stride<Modes...>(modes...); }
template <typename... Modes>
constexpr Coord<Modes...> MakeCoord(const Modes&... modes) { return Coord<Modes...>(modes...); }

// One number for several modes counts through them, the first one fastest.
template <size_t mode = 0, typename C, typename S, typename D>
constexpr int64_t Crd2Idx(const C& coord, const S& shape, const D& stride)
{
    using std::get;
    if constexpr (!Std::is_tuple_v<S>) {
        return int64_t(coord) * int64_t(stride);
    } else if constexpr (mode == std::tuple_size_v<S>) {
        return 0;
    } else if constexpr (Std::is_tuple_v<C>) {
        return Crd2Idx(get<mode>(coord), get<mode>(shape), get<mode>(stride)) + Crd2Idx<mode + 1>(coord, shape, stride);
    } else {
        const int64_t number = coord, count = ascend_sim::CountOf(get<mode>(shape));
        const int64_t own = mode + 1 == std::tuple_size_v<S> ? number : number % count;
        return Crd2Idx(own, get<mode>(shape), get<mode>(stride)) + Crd2Idx<mode + 1>(number / count, shape, stride);
    }
}

template <typename S, typename D>
class Layout {
public:
    static constexpr size_t size = ascend_sim::isStatic<std::tuple<S, D>> ? ascend_sim::RoomOf(S{}, D{}) : 0;

    constexpr Layout(const S& shape = {}, const D& stride = {}) : shape_(shape), stride_(stride) {}

    constexpr const Layout& layout() const { return *this; }
    constexpr uint32_t GetSize() const { return ascend_sim::RoomOf(shape_, stride_); }
    template <size_t... modes>
    constexpr auto GetShape() const { return Picked<modes...>(shape_); }
    template <size_t... modes>
    constexpr auto GetStride() const { return Picked<modes...>(stride_); }
    template <typename C>
    constexpr int64_t operator()(const C& coord) const { return Crd2Idx(coord, shape_, stride_); }

private:
    template <size_t... modes, typename Tuple>
    static constexpr auto Picked(const Tuple& all)
    {
        if constexpr (sizeof...(modes) == 0) return all;
        else return std::make_tuple(std::get<modes>(all)...);
    }

    S shape_;
    D stride_;
};

template <typename S, typename D>
constexpr Layout<S, D> MakeLayout(const S& shape, const D& stride) { return {shape, stride}; }
template <typename C, typename S, typename D>
constexpr int64_t Crd2Idx(const C& coord, const Layout<S, D>& layout) { return layout(coord); }

template <typename T>
struct is_layout : std::false_type {};
template <typename S, typename D>
struct is_layout<Layout<S, D>> : std::true_type {};
template <typename T>
constexpr bool is_layout_v = is_layout<T>::value;

template <typename T, TPosition position = TPosition::GM, typename L = Layout<Shape<>, Stride<>>>
class TensorTrait {
public:
    using LiteType = T;
    using LiteLayoutType = L;
    static constexpr TPosition tPos = position;

    constexpr TensorTrait(const L& layout = {}) : layout_(layout) {}

    L& GetLayout() { return layout_; }
    const L& GetLayout() const { return layout_; }
    void SetLayout(const L& layout) { layout_ = layout; }
    auto GetShape() const { return layout_.GetShape(); }
    auto GetStride() const { return layout_.GetStride(); }

private:
    L layout_;
};

template <typename T, TPosition position, typename L>
constexpr TensorTrait<T, position, L> MakeTensorTrait(const L& layout) { return layout; }
template <typename T, TPosition position, typename L>
struct PrimOf<TensorTrait<T, position, L>> { using Type = T; };
template <typename T>
constexpr bool is_tensorTrait_v = !std::is_same_v<PrimT<T>, T>;

}  // namespace AscendC

namespace ascend_sim {

// The base of both tensors.
template <typename T>
class Shaped {
public:
    void SetShapeInfo(const AscendC::ShapeInfo& info) { shapeInfo_ = info; }
    AscendC::ShapeInfo GetShapeInfo() const { return shapeInfo_; }

    AscendC::ShapeInfo shapeInfo_;
};

template <typename T, AscendC::TPosition position, typename L>
class Shaped<AscendC::TensorTrait<T, position, L>> {
    using Trait = AscendC::TensorTrait<T, position, L>;

public:
    Trait& GetTensorTrait() { return trait_; }
    const Trait& GetTensorTrait() const { return trait_; }
    void SetTensorTrait(const Trait& trait) { trait_ = trait; }
    auto GetLayout() const { return trait_.GetLayout(); }
    auto GetShape() const { return trait_.GetShape(); }
    auto GetStride() const { return trait_.GetStride(); }

private:
    Trait trait_;
};

}  // namespace ascend_sim
