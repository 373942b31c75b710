// Converts structs to and from Value, by one list of their fields:
//
//     static void fields(auto& self, auto&& visit) { visit("name", self.name); }
//
// A field that is missing or null keeps its default and an unknown one is ignored, so a stored or
// sent format can gain fields and still be read by both older and newer programs.
#pragma once

#include "base/enum_names.h"
#include "base/value.h"

#include <memory>
#include <optional>
#include <utility>

namespace corral {

/// A typed number: Usec, Bytes.
template <class T>
concept Quantity = requires(const T& value) {
    { value.count() } -> std::same_as<int64_t>;
};

template <class T>
inline constexpr bool is_optional = false;
template <class T>
inline constexpr bool is_optional<std::optional<T>> = true;
template <class T>
inline constexpr bool is_shared = false;
template <class T>
inline constexpr bool is_shared<std::shared_ptr<T>> = true;
template <class T>
inline constexpr bool is_vector = false;
template <class T>
inline constexpr bool is_vector<std::vector<T>> = true;

template <class T>
bool is_null(const T& field) {
    if constexpr (is_optional<T>)
        return !field.has_value();
    else
        return false;
}

/// Leaving the nulls out is much quicker, where only from_value() will see the result.
template <class T>
Value to_value(const T& source, Nulls nulls = Nulls::Kept) {
    if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>) {
        return static_cast<int64_t>(source);
    } else if constexpr (is_optional<T> || is_shared<T>) {
        return source ? to_value(*source, nulls) : Value();
    } else if constexpr (is_vector<T>) {
        Value::Array elements;
        elements.reserve(source.size());
        for (const auto& element : source)
            elements.push_back(to_value(element, nulls));
        return elements;
    } else if constexpr (std::is_convertible_v<T, Value>) {
        return source;
    } else if constexpr (NamedEnum<T>) {
        return name_of(source);
    } else if constexpr (Quantity<T>) {
        return source.count();
    } else if constexpr (HasText<T>) {
        return source.text();
    } else {
        const auto is_wanted = [nulls](const auto& field) {
            return nulls == Nulls::Kept || !is_null(field);
        };
        size_t count = 0;
        T::fields(source, [&](const char*, const auto& field) { count += is_wanted(field); });
        Value::Object members;
        members.reserve(count);
        Value object = std::move(members);
        T::fields(source, [&](const char* key, const auto& field) {
            if (is_wanted(field))
                object.append(key, to_value(field, nulls));
        });
        return object;
    }
}

template <class T>
void read_fields(T& result, const Value& object);

template <class T>
T from_value(const Value& value) {
    if constexpr (std::is_same_v<T, Value>) {
        return value;
    } else if constexpr (std::is_same_v<T, bool>) {
        return value.boolean();
    } else if constexpr (std::is_integral_v<T>) {
        if (!std::in_range<T>(value.integer()))
            fail_invalid("{} is out of range", value.integer());
        return static_cast<T>(value.integer());
    } else if constexpr (std::is_same_v<T, double>) {
        return value.number();
    } else if constexpr (std::is_same_v<T, std::string>) {
        return value.string();
    } else if constexpr (is_optional<T>) {
        return value.is_null() ? T() : T(from_value<typename T::value_type>(value));
    } else if constexpr (is_shared<T>) {
        using Pointee = std::remove_const_t<typename T::element_type>;
        return std::make_shared<Pointee>(from_value<Pointee>(value));
    } else if constexpr (is_vector<T>) {
        T elements;
        for (const Value& element : value.array())
            elements.push_back(from_value<typename T::value_type>(element));
        return elements;
    } else if constexpr (NamedEnum<T>) {
        return parse_enum<T>(value.string());
    } else if constexpr (Quantity<T>) {
        return T(value.integer());
    } else if constexpr (HasText<T>) {
        return T::parse(value.string());
    } else {
        T result{};
        read_fields(result, value);
        return result;
    }
}

/// Members mostly come in the order of the fields, and one pass over those then takes them all.
template <class T>
void read_fields(T& result, const Value& object) {
    const Value::Object& members = object.object();
    for (auto next = members.begin(); next != members.end();) {
        const auto first = next;
        T::fields(result, [&](std::string_view key, auto& field) {
            if (next == members.end() || next->key != key)
                return;
            try {
                if (const Value& member = (next++)->value; !member.is_null())
                    field = from_value<std::remove_reference_t<decltype(field)>>(member);
            } catch (const Error& error) {
                fail_invalid("{}: {}", key, error.what());
            }
        });
        next += next == first ? 1 : 0; // It is no field's.
    }
}

/// Only the fields that differ from their defaults, which is all that from_value() needs.
template <class T>
Value changed_from_default(const T& source) {
    static const Value& defaults = *new Value(to_value(T{})); // A thread may outlast main().
    auto usual = defaults.object().begin();
    Value::Object changed;
    T::fields(source, [&](const char* key, const auto& field) {
        if (Value value = to_value(field); value != (usual++)->value)
            changed.push_back({key, std::move(value)});
    });
    return changed;
}

/// For a caller's options, where an unknown key is a mistake.
template <class T>
T from_options(const Value& options) {
    T result = from_value<T>(options);
    for (const Value::Member& option : options.object()) {
        bool known = false;
        T::fields(result, [&](const char* key, auto&) { known = known || option.key == key; });
        if (!known)
            fail_invalid("unknown option \"{}\"", option.key.substr(0, 64));
    }
    return result;
}

} // namespace corral
