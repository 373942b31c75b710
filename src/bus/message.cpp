#include "bus/message.h"

#include "base/enum_names.h"
#include "base/text.h"

#include <algorithm>

namespace corral::bus {
namespace {

constexpr const char* cannot_build = "cannot build a bus message";
constexpr const char* cannot_read = "cannot read a bus message";
constexpr size_t most_elements = 1 << 20;
constexpr size_t most_members = 1024;

ErrorKind kind_of(std::string_view name) {
    constexpr std::string_view own = "org.corral.Error.";
    if (name.starts_with(own))
        return find_enum<ErrorKind>(name.substr(own.size())).value_or(ErrorKind::Failed);
    for (const char* absent :
         {SD_BUS_ERROR_NO_REPLY, SD_BUS_ERROR_SERVICE_UNKNOWN, SD_BUS_ERROR_NAME_HAS_NO_OWNER,
          SD_BUS_ERROR_DISCONNECTED, SD_BUS_ERROR_TIMEOUT, "org.freedesktop.DBus.Error.TimedOut",
          SD_BUS_ERROR_LIMITS_EXCEEDED, "System.Error.ENOTCONN", "System.Error.EPIPE"})
        if (name == absent)
            return ErrorKind::Unavailable;
    return name == SD_BUS_ERROR_UNKNOWN_METHOD ? ErrorKind::Unsupported : ErrorKind::Failed;
}

template <class T>
T read_basic(sd_bus_message* message, char type) {
    T value{};
    check_sd(sd_bus_message_read_basic(message, type, &value), cannot_read);
    return value;
}

Value read_container(Message& message, char type, const char* contents) {
    check_sd(sd_bus_message_enter_container(message.raw(), type, contents), cannot_read);
    const bool dictionary = type == 'a' && contents[0] == '{';
    Value result = dictionary ? Value(Value::Object()) : Value(Value::Array());
    for (size_t count = 0; check_sd(sd_bus_message_at_end(message.raw(), 0), cannot_read) == 0;) {
        if (++count > (dictionary ? most_members : most_elements))
            fail(ErrorKind::LimitExceeded, "a bus message holds too many elements");
        Value element = message.read();
        if (dictionary)
            result.set(element.array().at(0).string(), element.array().at(1));
        else if (type == 'v')
            result = std::move(element);
        else
            result.push(std::move(element));
    }
    check_sd(sd_bus_message_exit_container(message.raw()), cannot_read);
    return result;
}

} // namespace

RemoteError::RemoteError(const sd_bus_error& error)
    : Error(kind_of(error.name), error.message ? error.message : error.name), name_(error.name) {}

Message::Message(sd_bus_message* message)
    : message_(sd_bus_message_ref(message), sd_bus_message_unref) {}

Message& Message::append_bytes(std::string_view bytes) {
    check_sd(sd_bus_message_append_array(raw(), 'y', bytes.data(), bytes.size()), cannot_build);
    return *this;
}

Message& Message::append_byte_strings(const std::vector<std::string>& strings) {
    open('a', "ay");
    for (const std::string& string : strings)
        append_bytes(string);
    return close();
}

Message& Message::append_strings(const std::vector<std::string>& strings) {
    open('a', "s");
    for (const std::string& string : strings)
        append("s", string.c_str());
    return close();
}

Message& Message::append_options(const Value& options, Strings strings) {
    open('a', "{sv}");
    if (!options.is_null()) {
        for (const Value::Member& option : options.object()) {
            if (option.value.is_null())
                continue;
            open('e', "sv").append("s", option.key.c_str()).append_variant(option.value, strings);
            close();
        }
    }
    return close();
}

void Message::append_string(const std::string& string, Strings strings) {
    strings == Strings::AsText ? append("s", printable(string).c_str()) : append_bytes(string);
}

void Message::append_variant(const Value& value, Strings strings) {
    const std::string string_type = strings == Strings::AsText ? "s" : "ay";
    if (value.is<bool>()) {
        append("v", "b", int{value.boolean()});
    } else if (value.is<int64_t>()) {
        append("v", "x", value.integer());
    } else if (value.is<double>()) {
        append("v", "d", value.number());
    } else if (value.is<std::string>()) {
        open('v', string_type.c_str()).append_string(value.string(), strings);
        close();
    } else if (value.is<Value::Array>()) {
        const auto& elements = value.array();
        const bool all_strings =
            std::all_of(elements.begin(), elements.end(),
                        [](const Value& each) { return each.is<std::string>(); });
        const std::string type = all_strings ? string_type : "v";
        open('v', ("a" + type).c_str()).open('a', type.c_str());
        for (const Value& element : elements) {
            if (all_strings)
                append_string(element.string(), strings);
            else
                append_variant(element, strings);
        }
        close().close();
    } else {
        open('v', "a{sv}").append_options(value, strings).close();
    }
}

Message& Message::open(char container, const char* contents) {
    check_sd(sd_bus_message_open_container(raw(), container, contents), cannot_build);
    return *this;
}

Message& Message::close() {
    check_sd(sd_bus_message_close_container(raw()), cannot_build);
    return *this;
}

Value Message::read() {
    char type = 0;
    const char* contents = nullptr;
    if (check_sd(sd_bus_message_peek_type(raw(), &type, &contents), cannot_read) == 0)
        fail_invalid("a bus message has too few arguments");
    switch (type) {
    case 'b':
        return read_basic<int>(raw(), type) != 0;
    case 'y':
        return int64_t{read_basic<uint8_t>(raw(), type)};
    case 'n':
        return int64_t{read_basic<int16_t>(raw(), type)};
    case 'q':
        return int64_t{read_basic<uint16_t>(raw(), type)};
    case 'i':
        return int64_t{read_basic<int32_t>(raw(), type)};
    case 'u':
        return int64_t{read_basic<uint32_t>(raw(), type)};
    case 'x':
        return read_basic<int64_t>(raw(), type);
    case 't':
        return static_cast<int64_t>(
            std::min<uint64_t>(read_basic<uint64_t>(raw(), type), INT64_MAX));
    case 'd':
        return read_basic<double>(raw(), type);
    case 's':
    case 'o':
    case 'g':
        return read_basic<const char*>(raw(), type);
    case 'h':
        fail_invalid("a descriptor cannot be passed here");
    default:
        if (type != 'a' || contents[0] != 'y')
            return read_container(*this, type, contents);
        const void* bytes = nullptr;
        size_t size = 0;
        check_sd(sd_bus_message_read_array(raw(), 'y', &bytes, &size), cannot_read);
        return size ? std::string(static_cast<const char*>(bytes), size) : std::string();
    }
}

Fd Message::read_fd() {
    return Fd::duplicate(read_basic<int>(raw(), 'h'));
}

std::optional<RemoteError> Message::error() const {
    const sd_bus_error* error = sd_bus_message_get_error(raw());
    return error ? std::optional(RemoteError(*error)) : std::nullopt;
}

} // namespace corral::bus
