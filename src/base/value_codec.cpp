// JSON, CBOR and MessagePack for Value: the only file that sees the JSON library.
#include "base/error.h"
#include "base/value.h"

#include <nlohmann/json.hpp>

namespace corral {
namespace {

using Json = nlohmann::ordered_json;

Json to_library(const Value& value, Nulls nulls) {
    if (value.is<bool>())
        return value.boolean();
    if (value.is<int64_t>())
        return value.integer();
    if (value.is<double>())
        return value.number();
    if (value.is<std::string>())
        return value.string();
    Json json;
    if (value.is<Value::Array>()) {
        json = Json::array();
        json.get_ref<Json::array_t&>().reserve(value.array().size());
        for (const Value& element : value.array())
            json.push_back(to_library(element, nulls));
    } else if (value.is<Value::Object>()) {
        json = Json::object();
        auto& members = json.get_ref<Json::object_t&>();
        members.reserve(value.object().size());
        for (const auto& member : value.object())
            if (nulls == Nulls::Kept || !member.value.is_null())
                members.emplace_back(member.key, to_library(member.value, nulls));
    }
    return json;
}

/// Builds a Value as the parser goes, and bounds the depth, which the library does not.
class Builder : public Json::json_sax_t {
public:
    explicit Builder(Nulls nulls) : nulls_(nulls) {
        open_.reserve(8);
        members_.reserve(16);
    }

    Value result;

    bool null() override {
        if (nulls_ == Nulls::Kept || open_.empty() || open_.back().value.is<Value::Array>())
            return add({});
        members_.pop_back();
        return true;
    }
    bool boolean(bool value) override { return add(value); }
    bool number_integer(int64_t value) override { return add(value); }
    bool number_unsigned(uint64_t value) override {
        return value > INT64_MAX ? add(static_cast<double>(value))
                                 : add(static_cast<int64_t>(value));
    }
    bool number_float(double value, const std::string&) override { return add(value); }
    bool string(std::string& value) override { return add(std::move(value)); }
    bool binary(binary_t& value) override { return add(std::string(value.begin(), value.end())); }
    bool start_object(size_t) override { return open(Value::Object()); }
    bool start_array(size_t) override { return open(Value::Array()); }
    bool end_object() override {
        const auto first = members_.begin() + open_.back().members_before;
        open_.back().value =
            Value::Object(std::move_iterator(first), std::move_iterator(members_.end()));
        members_.erase(first, members_.end());
        return close();
    }
    bool end_array() override { return close(); }
    bool key(std::string& key) override {
        members_.push_back({std::move(key), {}});
        return true;
    }
    bool parse_error(size_t position, const std::string&, const Json::exception&) override {
        fail_invalid("malformed at byte {}", position);
    }

private:
    bool open(Value container) {
        if (open_.size() == 32)
            fail_invalid("nested too deeply");
        open_.push_back({std::move(container), std::ssize(members_)});
        return true;
    }

    bool close() {
        Value finished = std::move(open_.back().value);
        open_.pop_back();
        return add(std::move(finished));
    }

    bool add(Value value) {
        if (open_.empty())
            result = std::move(value);
        else if (open_.back().value.is<Value::Array>())
            open_.back().value.push(std::move(value));
        else
            members_.back().value = std::move(value);
        return true;
    }

    struct Container {
        Value value;
        ptrdiff_t members_before;
    };
    Nulls nulls_;
    std::vector<Container> open_;
    /// Those of all open objects, so that each is allocated once, when its size is known.
    std::vector<Value::Member> members_;
};

Value parse(std::string_view input, Json::input_format_t format, Nulls nulls = Nulls::Kept) {
    Builder builder(nulls);
    Json::sax_parse(input.begin(), input.end(), &builder, format);
    return std::move(builder.result);
}

} // namespace

std::string to_json(const Value& value, JsonStyle style) {
    return to_library(value, style == JsonStyle::Brief ? Nulls::Dropped : Nulls::Kept)
        .dump(style == JsonStyle::Indented ? 2 : -1, ' ', true, Json::error_handler_t::replace);
}

Value parse_json(std::string_view text, Nulls nulls) {
    return parse(text, Json::input_format_t::json, nulls);
}

std::string to_cbor(const Value& value) {
    std::string bytes;
    Json::to_cbor(to_library(value, Nulls::Dropped), bytes);
    return bytes;
}

Value parse_cbor(std::string_view bytes) {
    return parse(bytes, Json::input_format_t::cbor);
}

std::string to_msgpack(const Value& value) {
    std::string bytes;
    Json::to_msgpack(to_library(value, Nulls::Dropped), bytes);
    return bytes;
}

Value parse_msgpack(std::string_view bytes) {
    return parse(bytes, Json::input_format_t::msgpack);
}

} // namespace corral
