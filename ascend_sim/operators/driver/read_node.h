// Asks the simulator for the tensors and attributes of one call. operators/planning.py is the other end.
#pragma once

#include "exe_graph/runtime/compute_node_info.h"

namespace ascend_sim {

// Reads on through the text of the last answer.
struct Numbers {
    char* next = const_cast<char*>(wire::RepliedText());

    template <typename T = int64_t>
    T Take()
    {
        if constexpr (std::is_floating_point_v<T>) return strtod(next, &next);
        else return static_cast<T>(strtoll(next, &next, 10));
    }

    gert::Shape TakeShape()
    {
        gert::Shape shape;
        for (int64_t rank = Take(); rank > 0; --rank) shape.AppendDim(Take());
        return shape;
    }

    // Attributes live as long as the process.
    template <typename T>
    gert::ContinuousVector TakeList()
    {
        const size_t size = Take();
        T* items = new T[size];
        std::generate_n(items, size, [this] { return Take<T>(); });
        return {items, size};
    }
};

inline Operands ReadOperands(const char* side)
{
    Operands read;
    Ask("operands", side);
    Numbers numbers;
    for (int64_t ports = numbers.Take(); ports > 0; --ports) {
        read.ports.push_back({read.tensors.size(), numbers.Take<size_t>()});
        for (size_t left = read.ports.back().count; left > 0; --left) {
            gert::Tensor tensor(strcmp(side, "input") == 0 ? read.tensors.size() : -1);
            tensor.SetDataType(numbers.Take<ge::DataType>());
            tensor.SetOriginFormat(numbers.Take<ge::Format>());
            tensor.SetStorageFormat(numbers.Take<ge::Format>());
            tensor.MutableOriginShape() = numbers.TakeShape();
            tensor.MutableStorageShape() = numbers.TakeShape();
            read.tensors.push_back(tensor);
        }
    }
    return read;
}

inline const void* ReadAttribute(size_t place, const std::string& kind)
{
    Ask("attribute_value", place);
    Numbers numbers;
    if (kind == "string") return strdup(wire::RepliedText());
    if (kind == "int") return new int64_t(numbers.Take());
    // Operators read these as wider types too, and find zeros after them.
    if (kind == "bool") return new bool[8]{numbers.Take<bool>()};
    if (kind == "float") return new float[2]{numbers.Take<float>()};
    if (kind == "list_bool") return new auto(numbers.TakeList<bool>());
    if (kind == "list_int") return new auto(numbers.TakeList<int64_t>());
    if (kind == "list_float") return new auto(numbers.TakeList<float>());
    const size_t count = numbers.Take();
    auto* rows = new gert::ContinuousVector[count];
    std::generate_n(rows, count, [&] { return numbers.TakeList<int64_t>(); });
    return new gert::ContinuousVector(rows, count);
}

}  // namespace ascend_sim
