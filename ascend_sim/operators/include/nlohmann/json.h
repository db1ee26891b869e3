// Tilings that also serve operators of the older TBE kind parse JSON for those alone. So this is declared and
// not defined, and a call is refused by name. Give the library's own folder with -I to have it.
#pragma once

#include <string>

namespace nlohmann {

class json {
public:
    static json parse(const std::string& text);
    const json& operator[](const char* key) const;
    const json& operator[](const std::string& key) const;
    const json& operator[](int place) const;
    const json& at(const std::string& key) const;
    bool contains(const std::string& key) const;
    size_t count(const std::string& key) const;
    size_t size() const;
    bool empty() const;
    bool is_null() const;
    bool is_object() const;
    bool is_array() const;
    bool is_string() const;
    bool is_number() const;
    bool is_boolean() const;
    std::string dump(int indent = -1) const;
    template <typename T>
    T get() const;
    template <typename T>
    operator T() const;
    template <typename T>
    bool operator==(const T& other) const;
    template <typename T>
    bool operator!=(const T& other) const;
};

}  // namespace nlohmann
