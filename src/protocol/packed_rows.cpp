#include "protocol/packed_rows.h"

#include <msgpack.hpp>

#include <span>

namespace corral {
namespace {

using Packer = msgpack::packer<msgpack::sbuffer>;

template <class T>
bool is_empty(const T& field) {
    if constexpr (requires { field.empty(); })
        return field.empty();
    else
        return is_null(field);
}

/// The rest is inlined into append_row(). With this too, that would take a minute to compile.
template <class T>
[[gnu::noinline, gnu::flatten]] void pack_plain(Packer& out, T source) {
    out.pack(source);
}

template <class T>
void pack(Packer& out, const T& source) {
    if constexpr (std::is_arithmetic_v<T>) {
        pack_plain(out, source);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
        pack_plain<std::string_view>(out, source);
    } else if constexpr (is_optional<T>) {
        source ? pack(out, *source) : void(out.pack_nil());
    } else if constexpr (is_vector<T>) {
        out.pack_array(static_cast<uint32_t>(source.size()));
        for (const auto& element : source)
            pack(out, element);
    } else if constexpr (NamedEnum<T>) {
        pack(out, names_of(source).at(static_cast<size_t>(source)));
    } else if constexpr (Quantity<T>) {
        pack(out, source.count());
    } else if constexpr (HasText<T>) {
        pack(out, source.text());
    } else {
        uint32_t count = 0;
        T::fields(source, [&](const char*, const auto& field) { count += !is_empty(field); });
        out.pack_map(count);
        T::fields(source, [&](std::string_view key, const auto& field) {
            if (is_empty(field))
                return;
            pack(out, key);
            pack(out, field);
        });
    }
}

std::string_view text_of(const msgpack::object& packed) {
    return packed.as<std::string_view>();
}

template <class T>
void unpack(const msgpack::object& packed, T& result) {
    if constexpr (std::is_arithmetic_v<T> || std::is_same_v<T, std::string>) {
        packed.convert(result);
    } else if constexpr (is_optional<T>) {
        if (!packed.is_nil())
            unpack(packed, result.emplace());
    } else if constexpr (is_vector<T>) {
        if (packed.type != msgpack::type::ARRAY)
            throw msgpack::type_error();
        for (const msgpack::object& element :
             std::span(packed.via.array.ptr, packed.via.array.size))
            unpack(element, result.emplace_back());
    } else if constexpr (NamedEnum<T>) {
        result = parse_enum<T>(text_of(packed));
    } else if constexpr (Quantity<T>) {
        result = T(packed.as<int64_t>());
    } else if constexpr (HasText<T>) {
        result = T::parse(text_of(packed));
    } else {
        if (packed.type != msgpack::type::MAP)
            throw msgpack::type_error();
        // As read_fields() does.
        for (std::span rest(packed.via.map.ptr, packed.via.map.size); !rest.empty();) {
            const size_t before = rest.size();
            auto next = text_of(rest[0].key);
            T::fields(result, [&](std::string_view key, auto& field) {
                if (key != next)
                    return;
                unpack(rest[0].val, field);
                rest = rest.subspan(1);
                next = rest.empty() ? std::string_view() : text_of(rest[0].key);
            });
            rest = rest.subspan(rest.size() == before ? 1 : 0);
        }
    }
}

} // namespace

[[gnu::flatten]] void append_row(std::string& rows, const Alive& row) {
    // Not straight into the string, whose every append is a call.
    msgpack::sbuffer packed(1024);
    Packer out(packed);
    pack(out, row);
    rows.append(packed.data(), packed.size());
}

void read_rows(std::string_view rows, const std::function<void(Alive&&)>& each) {
    const auto leave_in_place = [](msgpack::type::object_type, size_t, void*) { return true; };
    msgpack::zone zone;
    for (size_t at = 0; at < rows.size(); zone.clear()) {
        Alive row;
        unpack(msgpack::unpack(zone, rows.data(), rows.size(), at, leave_in_place), row);
        each(std::move(row));
    }
}

} // namespace corral
