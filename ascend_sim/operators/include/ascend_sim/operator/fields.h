// Tells the simulator which fields a tiling's bytes hold, so that a report can show them and a sweep vary them.
#pragma once

#include <string>
#include <type_traits>
#include <vector>

#include "ascend_sim/wire.h"

namespace ascend_sim {

// `count` is 0 for a field that is no array.
template <typename T>
void TellField(const std::string& name, size_t offset, size_t count)
{
    if constexpr (std::is_enum_v<T>) TellField<std::underlying_type_t<T>>(name, offset, count);
    else if constexpr (std::is_same_v<T, bool>) Tell("field", name.c_str(), "bool", offset, count);
    else if constexpr (std::is_arithmetic_v<T> && sizeof(T) <= 8) Tell("field", name.c_str(), TypeName<T>(), offset, count);
}

template <typename T>
void TellFields(const T& value, const std::string& prefix, const char* start);

// __builtin_dump_struct calls this as it would printf: for each field with its name and the field itself, or for an
// array its address; and for the braces around a struct inside.
struct FieldLister {
    const char* start;
    std::vector<std::string> prefixes;
    std::string inner;

    void operator()(const char* format) { Brace(format); }
    void operator()(const char* format, const char*) { Brace(format); }
    void operator()(const char*, const char*, const char*) {}
    void operator()(const char*, const char*, const char*, const char* name) { inner = *name ? std::string(name) + "." : ""; }

    template <typename T>
    void operator()(const char*, const char*, const char*, const char* name, const T& field)
    {
        if constexpr (!std::is_pointer_v<T>) Add(prefixes.back() + name, field);
        else if constexpr (std::is_array_v<std::remove_pointer_t<T>>) Add(prefixes.back() + name, *field);
    }

    // A bit-field has no offset in bytes.
    template <typename T>
    void operator()(const char*, const char*, const char*, const char*, size_t, const T&) {}

    void Brace(const std::string& format)
    {
        if (format.find('{') != std::string::npos) prefixes.push_back(prefixes.back() + inner);
        if (format.find('}') != std::string::npos) prefixes.pop_back();
        inner.clear();
    }

    template <typename T>
    void Add(const std::string& name, const T& field)
    {
        using Item = std::remove_cv_t<std::remove_all_extents_t<T>>;
        const auto* items = reinterpret_cast<const Item*>(&field);
        constexpr size_t count = sizeof(T) / sizeof(Item);
        if constexpr (std::is_class_v<Item>) {
            for (size_t i = 0; i < count; ++i) TellFields(items[i], name + "[" + std::to_string(i) + "].", start);
        } else {
            TellField<Item>(name, reinterpret_cast<const char*>(items) - start, std::is_array_v<T> ? count : 0);
        }
    }
};

template <typename T>
void TellFields(const T& value, const std::string& prefix, const char* start)
{
    if constexpr (std::is_class_v<T>) {
        FieldLister lister{start, {prefix}, ""};
        __builtin_dump_struct(&value, lister);
    }
}

}  // namespace ascend_sim
