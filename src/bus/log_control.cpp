#include "bus/log_control.h"

#include "base/journal.h"

#include <algorithm>
#include <array>

namespace corral::bus {
namespace {

constexpr std::array<std::string_view, 8> level_names{"emerg",   "alert",  "crit", "err",
                                                      "warning", "notice", "info", "debug"};

int get_log_property(sd_bus*, const char*, const char*, const char* property, sd_bus_message* reply,
                     void*, sd_bus_error*) {
    const std::string_view name = property;
    const std::string value(name == "LogLevel"    ? level_names.at(static_cast<size_t>(log_level()))
                            : name == "LogTarget" ? "journal"
                                                  : program_invocation_short_name);
    return sd_bus_message_append(reply, "s", value.c_str());
}

int set_log_property(sd_bus*, const char*, const char*, const char* property, sd_bus_message* call,
                     void*, sd_bus_error* error) {
    const char* text = nullptr;
    if (const int result = sd_bus_message_read(call, "s", &text); result < 0)
        return result;
    const std::string_view value = text;
    if (std::string_view(property) == "LogTarget")
        return value == "journal" ? 0
                                  : sd_bus_error_set(error, SD_BUS_ERROR_NOT_SUPPORTED,
                                                     "it logs only to the journal");
    const auto* level = std::ranges::find(level_names, value);
    if (level == level_names.end())
        return sd_bus_error_set(error, SD_BUS_ERROR_INVALID_ARGS,
                                "give a level from emerg to debug");
    set_log_level(static_cast<int>(level - level_names.begin()));
    return 0;
}

// Older systemd's macros leave members out.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wmissing-field-initializers"
const sd_bus_vtable log_control[] = {
    SD_BUS_VTABLE_START(0),
    SD_BUS_WRITABLE_PROPERTY("LogLevel", "s", get_log_property, set_log_property, 0, 0),
    SD_BUS_WRITABLE_PROPERTY("LogTarget", "s", get_log_property, set_log_property, 0, 0),
    SD_BUS_PROPERTY("SyslogIdentifier", "s", get_log_property, 0, SD_BUS_VTABLE_PROPERTY_CONST),
    SD_BUS_VTABLE_END};
#pragma GCC diagnostic pop

} // namespace

Subscription offer_log_control(sd_bus* bus) {
    sd_bus_slot* slot = nullptr;
    check_sd(sd_bus_add_object_vtable(bus, &slot, "/org/freedesktop/LogControl1",
                                      "org.freedesktop.LogControl1", log_control, nullptr),
             "cannot offer the log level");
    return {slot, sd_bus_slot_unref};
}

} // namespace corral::bus
