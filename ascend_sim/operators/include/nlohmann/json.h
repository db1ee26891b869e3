// Tilings that also serve operators of the older TBE kind parse JSON for those alone. An Ascend C operator's build gives
// them an empty object, and that is all that this class can hold. What needs more is declared and not defined, so a call
// is refused by name. Give the library's own folder with -I to have it.
#pragma once

#include <string>

namespace nlohmann {

class json {
public:
    class const_iterator {
    public:
        const json& operator*() const;
        const json* operator->() const;
        const_iterator& operator++();
        bool operator==(const const_iterator&) const { return true; }
        bool operator!=(const const_iterator&) const { return false; }
    };

    static json parse(const std::string& text)
    {
        if (text != "{}") return parse_more_than_an_empty_object(text);
        json parsed;
        return parsed.isObject_ = true, parsed;
    }

    // No key is there, so each gives null.
    const json& operator[](const char*) const { return Null(); }
    const json& operator[](const std::string&) const { return Null(); }
    json& operator[](const char*) { return Null(); }
    json& operator[](const std::string&) { return Null(); }
    const_iterator find(const std::string&) const { return {}; }
    const_iterator begin() const { return {}; }
    const_iterator end() const { return {}; }
    const_iterator cbegin() const { return {}; }
    const_iterator cend() const { return {}; }
    bool contains(const std::string&) const { return false; }
    size_t count(const std::string&) const { return 0; }
    size_t size() const { return 0; }
    bool empty() const { return true; }
    bool is_null() const { return !isObject_; }
    bool is_object() const { return isObject_; }
    bool is_array() const { return false; }
    bool is_string() const { return false; }
    bool is_number() const { return false; }
    bool is_boolean() const { return false; }
    std::string dump(int = -1) const { return isObject_ ? "{}" : "null"; }

    const json& operator[](int place) const;
    json& operator[](int place);
    const json& at(const std::string& key) const;
    template <typename T>
    T get() const;
    template <typename T>
    T& get_to(T& value) const;
    template <typename T>
    json& operator=(const T& value);
    template <typename T>
    operator T() const;
    template <typename T>
    bool operator==(const T& other) const;
    template <typename T>
    bool operator!=(const T& other) const;

private:
    static json parse_more_than_an_empty_object(const std::string& text);

    static json& Null()
    {
        static json null;
        return null;
    }

    bool isObject_ = false;
};

}  // namespace nlohmann

// These would add conversions, and those above are already declared for every type.
#define NLOHMANN_DEFINE_TYPE_INTRUSIVE(...)
#define NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(...)
