#include "bus/connection.h"

#include "base/enum_names.h"
#include "base/error_code.h"

#include <sys/socket.h>

namespace corral::bus {
namespace {

int dispatch(sd_bus_message* raw, void* data, sd_bus_error*) {
    Message message(raw);
    (*static_cast<Connection::Handler*>(data))(message);
    return 0;
}

void check_connected(int result, const std::string& bus, const char* advice = "") {
    if (result < 0)
        throw Error(ErrorKind::Unavailable,
                    format("cannot connect to the {}: {}{}", bus, describe_errno(-result), advice),
                    -result);
}

} // namespace

Connection::Connection(Mode mode) {
    if (mode == Mode::System)
        check_connected(sd_bus_open_system(&bus_), "system bus");
    else
        check_connected(sd_bus_open_user(&bus_), "session bus",
                        " (log in directly, not by su or sudo; or run \"loginctl enable-linger\" "
                        "and set XDG_RUNTIME_DIR)");
}

Connection::Connection(const std::string& host) {
    check_connected(sd_bus_open_system_remote(&bus_, host.c_str()), "system bus of " + host);
}

Connection::Connection(sd_bus* borrowed) : bus_(sd_bus_ref(borrowed)) {}

Connection::~Connection() {
    unanswered_.clear();
    sd_bus_flush_close_unref(bus_);
}

void Connection::attach(EventLoop& loop) {
    loop_ = &loop;
    socket_ = Fd::duplicate(check_sd(sd_bus_get_fd(bus_), "cannot watch the bus"));
    traffic_ = loop.on_io(socket_.get(), EPOLLIN, [this] { process(); });
    preparation_ = loop.before_waiting([this] { prepare_to_wait(); });
}

void Connection::prepare_to_wait() {
    // Both fail once it is closed. poll's flags are also epoll's.
    traffic_.set_events(static_cast<uint32_t>(std::max(sd_bus_get_events(bus_), 0)));
    timeout_.reset();
    if (uint64_t due = 0; sd_bus_get_timeout(bus_, &due) >= 0 && due != UINT64_MAX)
        timeout_ = loop_->after(Usec(due) - monotonic_now(), [this] { process(); });
}

/// One message, so that a busy bus leaves turns for the rest.
void Connection::process() {
    notice_loss();
    // sd-bus then goes the way of a hang-up: it fails the open calls and says "Disconnected".
    if (sd_bus_process(bus_, nullptr) < 0)
        shutdown(socket_.get(), SHUT_RDWR);
}

void Connection::notice_loss() const {
    if (lost_ && sd_bus_is_open(bus_) <= 0)
        lost_();
}

void Connection::check(int result, const char* what) const {
    notice_loss();
    check_sd(result, what);
}

Message Connection::method(const Target& target, const char* member) const {
    sd_bus_message* raw = nullptr;
    check(sd_bus_message_new_method_call(bus_, &raw, target.service, target.path.c_str(),
                                         target.interface, member),
          "cannot build a bus call");
    Message message(raw);
    sd_bus_message_unref(raw);
    return message;
}

Message Connection::getter(const Target& target, const char* name) const {
    Message request =
        method({target.service, target.path, "org.freedesktop.DBus.Properties"}, "Get");
    request.append("ss", target.interface, name);
    return request;
}

Message Connection::call(const Message& request, Usec timeout) const {
    sd_bus_error error{};
    const std::unique_ptr<sd_bus_error, void (*)(sd_bus_error*)> owner(&error, sd_bus_error_free);
    sd_bus_message* raw = nullptr;
    if (sd_bus_call(bus_, request.raw(), static_cast<uint64_t>(timeout.count()), &error, &raw) < 0)
        throw RemoteError(error);
    Message reply(raw);
    sd_bus_message_unref(raw);
    return reply;
}

ErrorCode Connection::take_error_code() const {
    ErrorCode code = ErrorCode::None;
    for (sd_bus_message* raw = nullptr; sd_bus_process(bus_, &raw) > 0;
         raw = sd_bus_message_unref(raw))
        if (const char* name = nullptr;
            raw && sd_bus_message_is_signal(raw, error_interface, error_code_signal) > 0 &&
            sd_bus_message_read_basic(raw, 's', &name) > 0)
            code = find_enum<ErrorCode>(name).value_or(ErrorCode::None);
    return code;
}

Subscription Connection::own(sd_bus_slot* slot, Handler handler) {
    sd_bus_slot_set_userdata(slot, new Handler([this, run = std::move(handler)](Message& message) {
                                 loop_->guard([&] { run(message); });
                             }));
    sd_bus_slot_set_destroy_callback(slot, [](void* data) { delete static_cast<Handler*>(data); });
    return {slot, sd_bus_slot_unref};
}

void Connection::call_async(const Message& request, Handler replied, Usec timeout) {
    sd_bus_slot* slot = nullptr;
    check(sd_bus_call_async(bus_, &slot, request.raw(), dispatch, nullptr,
                            static_cast<uint64_t>(timeout.count())),
          "cannot send a bus call");
    const auto entry = unanswered_.emplace(unanswered_.end());
    // sd-bus holds the slot, and so this handler, until the handler returns.
    *entry = own(slot, [this, entry, run = std::move(replied)](Message& reply) {
        unanswered_.erase(entry);
        run(reply);
    });
}

Subscription Connection::on_signal(const std::string& match_rule, Handler received) {
    sd_bus_slot* slot = nullptr;
    check(sd_bus_add_match_async(bus_, &slot, match_rule.c_str(), dispatch, nullptr, nullptr),
          "cannot subscribe to a bus signal");
    // sd-bus also offers a match the signals that anyone sends straight to this connection, and
    // cannot tell whether their sender owns a well-known name. The bus has vetted a broadcast.
    return own(slot, [run = std::move(received)](Message& signal) {
        if (!sd_bus_message_get_destination(signal.raw()))
            run(signal);
    });
}

Subscription Connection::before_each_call(Handler received) {
    sd_bus_slot* slot = nullptr;
    check_sd(sd_bus_add_filter(bus_, &slot, dispatch, nullptr), "cannot filter the bus");
    return own(slot, [run = std::move(received)](Message& message) {
        if (sd_bus_message_is_method_call(message.raw(), nullptr, nullptr) > 0)
            run(message);
    });
}

std::string signal_rule(const Target& source, const std::string& member) {
    return format("type='signal',sender='{}',path='{}',interface='{}'{}", source.service,
                  source.path, source.interface, member.empty() ? "" : ",member='" + member + "'");
}

} // namespace corral::bus
