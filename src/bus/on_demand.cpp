// Stands in for libsystemd, and loads it at the first call. Loading it and its libraries takes as
// long as all the rest of a program's start, and a step in a job or a Slurm plugin never calls it.
//
// A function that is missing below makes the linker take the library itself, which a test notices.
#include "base/error.h"

#include <dlfcn.h>
#include <systemd/sd-bus.h>
#include <systemd/sd-journal.h>

#include <cstdarg>
#include <tuple>

namespace {

void* find_in_libsystemd(const char* name) {
    static void* const library = dlopen("libsystemd.so.0", RTLD_LAZY | RTLD_LOCAL);
    void* const function = library ? dlsym(library, name) : nullptr;
    if (!function)
        corral::fail(corral::ErrorKind::Failed, "cannot load {} from libsystemd.so.0", name);
    return function;
}

/// The types are taken from the headers, since they differ between systemd's releases.
template <class Function>
struct Signature;
template <class Result, class... Parameters>
struct Signature<Result(Parameters...)> {
    using Returns = Result;
    template <size_t Index>
    using Takes = std::tuple_element_t<Index, std::tuple<Parameters...>>;
};

} // namespace

#define EACH_1(name, what) what(name, 0)
#define EACH_2(name, what) EACH_1(name, what), what(name, 1)
#define EACH_3(name, what) EACH_2(name, what), what(name, 2)
#define EACH_4(name, what) EACH_3(name, what), what(name, 3)
#define EACH_5(name, what) EACH_4(name, what), what(name, 4)
#define EACH_6(name, what) EACH_5(name, what), what(name, 5)
#define PARAMETER(name, index) Signature<decltype(name)>::Takes<index> argument##index
#define ARGUMENT(name, index) argument##index
#define ON_DEMAND(name, count)                                                                     \
    extern "C" Signature<decltype(name)>::Returns name(EACH_##count(name, PARAMETER)) {            \
        static const auto real = reinterpret_cast<decltype(&(name))>(find_in_libsystemd(#name));   \
        return real(EACH_##count(name, ARGUMENT));                                                 \
    }

ON_DEMAND(sd_bus_add_filter, 4)
ON_DEMAND(sd_bus_add_match_async, 6)
ON_DEMAND(sd_bus_call, 5)
ON_DEMAND(sd_bus_call_async, 6)
ON_DEMAND(sd_bus_close, 1)
ON_DEMAND(sd_bus_error_free, 1)
ON_DEMAND(sd_bus_flush_close_unref, 1)
ON_DEMAND(sd_bus_get_events, 1)
ON_DEMAND(sd_bus_get_fd, 1)
ON_DEMAND(sd_bus_get_timeout, 2)
ON_DEMAND(sd_bus_get_unique_name, 2)
ON_DEMAND(sd_bus_is_open, 1)
ON_DEMAND(sd_bus_is_ready, 1)
ON_DEMAND(sd_bus_message_append_array, 4)
ON_DEMAND(sd_bus_message_appendv, 3)
ON_DEMAND(sd_bus_message_at_end, 2)
ON_DEMAND(sd_bus_message_close_container, 1)
ON_DEMAND(sd_bus_message_copy, 3)
ON_DEMAND(sd_bus_message_enter_container, 3)
ON_DEMAND(sd_bus_message_exit_container, 1)
ON_DEMAND(sd_bus_message_get_destination, 1)
ON_DEMAND(sd_bus_message_get_error, 1)
ON_DEMAND(sd_bus_message_get_interface, 1)
ON_DEMAND(sd_bus_message_get_member, 1)
ON_DEMAND(sd_bus_message_get_path, 1)
ON_DEMAND(sd_bus_message_is_method_call, 3)
ON_DEMAND(sd_bus_message_is_signal, 3)
ON_DEMAND(sd_bus_message_new_method_call, 6)
ON_DEMAND(sd_bus_message_open_container, 3)
ON_DEMAND(sd_bus_message_peek_type, 3)
ON_DEMAND(sd_bus_message_read_array, 4)
ON_DEMAND(sd_bus_message_read_basic, 3)
ON_DEMAND(sd_bus_message_ref, 1)
ON_DEMAND(sd_bus_message_rewind, 2)
ON_DEMAND(sd_bus_message_set_allow_interactive_authorization, 2)
ON_DEMAND(sd_bus_message_set_auto_start, 2)
ON_DEMAND(sd_bus_message_unref, 1)
ON_DEMAND(sd_bus_new, 1)
ON_DEMAND(sd_bus_open_system, 1)
ON_DEMAND(sd_bus_open_system_remote, 2)
ON_DEMAND(sd_bus_open_user, 1)
ON_DEMAND(sd_bus_process, 2)
ON_DEMAND(sd_bus_ref, 1)
ON_DEMAND(sd_bus_set_address, 2)
ON_DEMAND(sd_bus_set_bus_client, 2)
ON_DEMAND(sd_bus_slot_set_destroy_callback, 2)
ON_DEMAND(sd_bus_slot_set_userdata, 2)
ON_DEMAND(sd_bus_slot_unref, 1)
ON_DEMAND(sd_bus_start, 1)
ON_DEMAND(sd_bus_unref, 1)
ON_DEMAND(sd_bus_wait, 2)
ON_DEMAND(sd_journal_add_match, 3)
ON_DEMAND(sd_journal_close, 1)
ON_DEMAND(sd_journal_get_cursor, 2)
ON_DEMAND(sd_journal_get_data, 4)
ON_DEMAND(sd_journal_get_realtime_usec, 2)
ON_DEMAND(sd_journal_next, 1)
ON_DEMAND(sd_journal_open, 2)
ON_DEMAND(sd_journal_previous, 1)
ON_DEMAND(sd_journal_seek_cursor, 2)
ON_DEMAND(sd_journal_seek_tail, 1)
ON_DEMAND(sd_journal_set_data_threshold, 2)
ON_DEMAND(sd_journal_test_cursor, 2)

extern "C" int sd_bus_message_append(sd_bus_message* m, const char* types, ...) {
    va_list values;
    va_start(values, types);
    const int result = sd_bus_message_appendv(m, types, values);
    va_end(values);
    return result;
}
