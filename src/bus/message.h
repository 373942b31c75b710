// A D-Bus message to fill in or to read, on sd-bus.
#pragma once

#include "base/error.h"
#include "base/fd.h"
#include "base/value.h"

#include <systemd/sd-bus.h>

#include <memory>
#include <optional>

namespace corral::bus {

/// An error reply. corral's own keep their kind; a peer that is absent or silent is Unavailable.
class RemoteError : public Error {
public:
    explicit RemoteError(const sd_bus_error& error);
    const std::string& name() const { return name_; }

private:
    std::string name_;
};

class Message {
public:
    /// Takes a reference of its own.
    explicit Message(sd_bus_message* message);

    /// As sd_bus_message_append: mind that each argument has exactly the type's C type.
    template <class... Args>
    Message& append(const char* types, Args... args) {
        check_sd(sd_bus_message_append(raw(), types, args...), "cannot build a bus message");
        return *this;
    }
    Message& append_bytes(std::string_view bytes);
    Message& append_byte_strings(const std::vector<std::string>& strings);
    Message& append_strings(const std::vector<std::string>& strings);
    enum class Strings { AsBytes, AsText };
    /// An object as a{sv}, without its nulls. As text, strings are made printable.
    Message& append_options(const Value& options, Strings strings = Strings::AsBytes);
    Message& open(char container, const char* contents);
    Message& close();

    /// The next argument, whatever its type: "ay" is a string, a struct is an array.
    Value read();
    Fd read_fd();

    /// Set if this is an error reply.
    std::optional<RemoteError> error() const;

    sd_bus_message* raw() const { return message_.get(); }

private:
    void append_variant(const Value& value, Strings strings);
    void append_string(const std::string& string, Strings strings);

    std::shared_ptr<sd_bus_message> message_;
};

} // namespace corral::bus
