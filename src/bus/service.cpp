// All that differs between sdbus-c++ 1 and 2 belongs in this file.
#include "bus/service.h"

#include "base/enum_names.h"
#include "base/journal.h"
#include "base/text.h"
#include "bus/log_control.h"

#include <cstdlib>

namespace corral::bus {
namespace {

#if CORRAL_SDBUS_MAJOR >= 2
using ErrorName = sdbus::Error::Name;
using sdbus::InterfaceName;
using sdbus::SignalName;
#else
using ErrorName = std::string;
using InterfaceName = std::string;
using SignalName = std::string;
#endif

/// sdbus-c++ offers no way to the sd-bus handle, which the event loop and polkit's interactive
/// flag need. A message keeps its own in a protected member.
struct MessageAccess : sdbus::Message {
    static sd_bus_message* raw(const sdbus::Message& message) {
        return static_cast<sd_bus_message*>(message.*&MessageAccess::msg_);
    }
};

sd_bus* handle_of(sdbus::IConnection& connection) {
    const auto object = sdbus::createObject(connection, sdbus::ObjectPath("/"));
    const auto signal =
        object->createSignal(InterfaceName("org.corral.Probe"), SignalName("Probe"));
    return sd_bus_message_get_bus(MessageAccess::raw(signal));
}

std::unique_ptr<sdbus::IConnection> connect(Mode mode) {
    return mode == Mode::System ? sdbus::createSystemBusConnection()
                                : sdbus::createSessionBusConnection();
}

} // namespace

sdbus::Error error_reply(const Error& error) {
    return {ErrorName("org.corral.Error." + name_of(error.kind())), printable(error.what())};
}

Service::Service(EventLoop& loop, Mode mode)
    : loop_(loop), objects_(connect(mode)), calls_(handle_of(*objects_)),
      log_control_(offer_log_control(calls_.raw())) {
    calls_.attach(loop);
    // At once, so that no job is blamed for the calls that the bus takes with it.
    calls_.on_loss([] {
        log(Priority::Error, "the bus has gone away");
        std::_Exit(EXIT_FAILURE);
    });
}

void Service::request_name(const char* name) {
    check_sd(sd_bus_request_name(calls_.raw(), name, 0), "cannot take the name on the bus");
}

void Service::disconnect() {
    calls_.on_loss({});
    sd_bus_flush(calls_.raw());
    sd_bus_close(calls_.raw());
}

void Service::announce(const std::string& path, const char* interface) {
    announcing_ = true;
    const int result = sd_bus_emit_interfaces_added(calls_.raw(), path.c_str(), interface, nullptr);
    announcing_ = false;
    calls_.check(result, "cannot announce an object");
}

void Service::withdraw(const std::string& path, const char* interface) noexcept {
    sd_bus_emit_interfaces_removed(calls_.raw(), path.c_str(), interface, nullptr);
}

void Service::announce_changes(const std::string& path, const char* interface,
                               const std::vector<std::string>& properties) {
    calls_.check(sd_bus_emit_properties_changed_strv(calls_.raw(), path.c_str(), interface,
                                                     to_argv(properties).data()),
                 "cannot announce a change");
}

Message Service::current_call() {
    return Message(sd_bus_get_current_message(calls_.raw()));
}

} // namespace corral::bus
