// The binary form of a call. running/wire.py reads it.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <deque>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace ascend_sim {

// A field is a tag and a word. For a text, and for the name that opens an object, the word counts the bytes that follow.
enum class Tag : char { UNSIGNED = 'u', NEGATIVE = 'n', TRUTH = 'b', RELOCATED = 'r', TEXT = 't', BYTES = 'y', OPEN = '(', CLOSE = ')' };
constexpr size_t FIELD_BYTES = 1 + sizeof(uint64_t);

// Every call is written and hashed, so this and its hash are inline, as std::string and std::hash are not.
class Record {
public:
    std::vector<uint64_t> relocations;  // they travel beside the record's number, so that a loop makes no new records

    std::string_view Fields() const { return {bytes.data(), size}; }
    void Clear() { size = 0, relocations.clear(); }

    void Add(Tag tag, uint64_t word = 0)
    {
        char* field = Extend(FIELD_BYTES);
        *field = char(tag);
        memcpy(field + 1, &word, sizeof word);
    }

    void Add(Tag tag, std::string_view text) { Add(tag, text.size()), Append(text); }
    void Append(std::string_view fields) { std::copy(fields.begin(), fields.end(), Extend(fields.size())); }

private:
    char* Extend(size_t more)
    {
        if (size + more > bytes.size()) bytes.resize(2 * (size + more));
        return bytes.data() + std::exchange(size, size + more);
    }

    std::vector<char> bytes;
    size_t size = 0;
};

struct BytesHash {
    size_t operator()(std::string_view bytes) const
    {
        uint64_t hash = bytes.size(), word;
        const auto mix = [&](uint64_t more) { hash = (hash ^ more) * 0x9E3779B97F4A7C15, hash ^= hash >> 32; };
        for (; bytes.size() >= sizeof word; bytes.remove_prefix(sizeof word)) memcpy(&word, bytes.data(), sizeof word), mix(word);
        for (const char byte : bytes) mix(byte);
        return hash;
    }
};

// A map that can be searched without a copy of the key.
template <typename Value>
class ByBytes {
public:
    Value* Find(std::string_view key)
    {
        const auto found = values.find(key);
        return found == values.end() ? nullptr : &found->second;
    }

    Value& Add(std::string_view key, Value value) { return values.try_emplace(keys.emplace_back(key), std::move(value)).first->second; }
    size_t Size() const { return values.size(); }
    void Clear() { values.clear(), keys.clear(); }

private:
    std::deque<std::string> keys;
    std::unordered_map<std::string_view, Value, BytesHash> values;
};

// A place in a record, for the runner to read a call that it answers itself.
class Field {
public:
    explicit Field(std::string_view rest) : rest(rest) {}

    bool Exists() const { return !rest.empty() && !Has(Tag::CLOSE); }
    bool Is(std::string_view object) const { return Exists() && Has(Tag::OPEN) && Text() == object; }
    std::string_view Text() const { return {rest.data() + FIELD_BYTES, size_t(Number())}; }
    std::string_view Rest() const { return rest; }  // this field and all after it
    std::string_view Bytes() const { return rest.substr(0, rest.size() - Next().rest.size()); }

    int64_t Number() const
    {
        int64_t word;
        memcpy(&word, rest.data() + 1, sizeof word);
        return word;
    }

    // The first field of an object.
    Field Inside() const { return After(Number()); }

    Field Next() const
    {
        if (!Has(Tag::OPEN)) return After(Has(Tag::TEXT) ? Number() : 0);
        Field inner = Inside();
        while (inner.Exists()) inner = inner.Next();
        return inner.After(0);
    }

    // Gives this field, and moves on to the next.
    Field Take() { return std::exchange(*this, Next()); }

private:
    bool Has(Tag tag) const { return Tag(rest[0]) == tag; }
    Field After(size_t text) const { return Field(rest.substr(FIELD_BYTES + text)); }

    std::string_view rest;
};

}  // namespace ascend_sim
