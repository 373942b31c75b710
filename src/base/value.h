// A tree of plain data: what JSON, keeper messages and bus options have in common.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace corral {

class Value {
public:
    struct Member;
    using Array = std::vector<Value>;
    using Object = std::vector<Member>; ///< In the order of insertion.

    Value();
    Value(bool value);
    Value(int64_t value);
    Value(int value) : Value(int64_t{value}) {}
    Value(double value);
    /// Any bytes. Only JSON needs them to be UTF-8.
    Value(std::string value);
    Value(const char* value) : Value(std::string(value)) {}
    Value(Array value);
    Value(Object value);
    Value(const Value& other);
    Value(Value&& other) noexcept;
    Value& operator=(Value other) noexcept;
    ~Value();

    template <class T>
    bool is() const {
        return std::holds_alternative<T>(data_);
    }
    bool is_null() const { return is<std::monostate>(); }

    // Each throws "expected a number" or the like if the value is something else.
    bool boolean() const;
    int64_t integer() const;
    double number() const;
    const std::string& string() const;
    const Array& array() const;
    const Object& object() const;

    /// The member, or null if there is none.
    const Value& operator[](std::string_view key) const;
    /// Adds or replaces a member. Null becomes an object first.
    Value& set(std::string_view key, Value value);
    /// Adds a member that is known to be new, without a search.
    void append(std::string_view key, Value value);
    /// Moves the member out, and leaves null in its place.
    Value take(std::string_view key);
    Array take_elements();
    /// Adds an element. Null becomes an array first.
    void push(Value value);

    bool operator==(const Value& other) const;

private:
    template <class T>
    const T& as(const char* expected) const;

    std::variant<std::monostate, bool, int64_t, double, std::string, Array, Object> data_;
};

struct Value::Member {
    std::string key;
    Value value;

    bool operator==(const Member&) const = default;
};

/// Of an object's members.
enum class Nulls { Kept, Dropped };

/// Brief is Compact without the members that are null.
enum class JsonStyle { Compact, Indented, Brief };

/// ASCII only, so that it is safe on a terminal and on the bus. Stray bytes become U+FFFD.
std::string to_json(const Value& value, JsonStyle style = JsonStyle::Compact);
Value parse_json(std::string_view text, Nulls nulls = Nulls::Kept);

/// CBOR, which keeps every byte of a string, and leaves out the members that are null.
std::string to_cbor(const Value& value);
Value parse_cbor(std::string_view bytes);

/// Likewise MessagePack, for what root reads from users: in CBOR, strings can nest without limit.
std::string to_msgpack(const Value& value);
Value parse_msgpack(std::string_view bytes);

} // namespace corral
