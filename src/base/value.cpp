#include "base/value.h"

#include "base/error.h"

#include <algorithm>
#include <utility>

namespace corral {
namespace {

/// Null if there is no such member, or no object. As constant as the object.
template <typename Members>
auto* member_named(Members* members, std::string_view key) {
    using Found = decltype(&members->front().value);
    if (!members)
        return Found{};
    const auto found = std::ranges::find(*members, key, &Value::Member::key);
    return found == members->end() ? Found{} : &found->value;
}

} // namespace

Value::Value() = default;
Value::Value(bool value) : data_(value) {}
Value::Value(int64_t value) : data_(value) {}
Value::Value(double value) : data_(value) {}
Value::Value(std::string value) : data_(std::move(value)) {}
Value::Value(Array value) : data_(std::move(value)) {}
Value::Value(Object value) : data_(std::move(value)) {}
Value::Value(const Value& other) = default;
Value::Value(Value&& other) noexcept = default;
Value::~Value() = default;

Value& Value::operator=(Value other) noexcept {
    data_ = std::move(other.data_);
    return *this;
}

template <class T>
const T& Value::as(const char* expected) const {
    if (!is<T>())
        fail_invalid("expected {}", expected);
    return std::get<T>(data_);
}

bool Value::boolean() const {
    return as<bool>("a boolean");
}

int64_t Value::integer() const {
    return as<int64_t>("a whole number");
}

double Value::number() const {
    return is<int64_t>() ? static_cast<double>(integer()) : as<double>("a number");
}

const std::string& Value::string() const {
    return as<std::string>("a string");
}

const Value::Array& Value::array() const {
    return as<Array>("an array");
}

const Value::Object& Value::object() const {
    return as<Object>("a dictionary");
}

const Value& Value::operator[](std::string_view key) const {
    static const Value null;
    const Value* found = member_named(std::get_if<Object>(&data_), key);
    return found ? *found : null;
}

Value& Value::set(std::string_view key, Value value) {
    auto& members = is_null() ? data_.emplace<Object>() : std::get<Object>(data_);
    if (Value* found = member_named(&members, key))
        *found = std::move(value);
    else
        members.push_back({std::string(key), std::move(value)});
    return *this;
}

void Value::append(std::string_view key, Value value) {
    std::get<Object>(data_).push_back({std::string(key), std::move(value)});
}

Value Value::take(std::string_view key) {
    Value* found = member_named(std::get_if<Object>(&data_), key);
    return found ? std::exchange(*found, {}) : Value();
}

Value::Array Value::take_elements() {
    array(); // Throws if it is anything else.
    return std::move(std::get<Array>(data_));
}

void Value::push(Value value) {
    (is_null() ? data_.emplace<Array>() : std::get<Array>(data_)).push_back(std::move(value));
}

bool Value::operator==(const Value& other) const {
    return data_ == other.data_;
}

} // namespace corral
