#include "protocol/commands.h"

namespace corral::message {
namespace {

/// Version 1 had one type for all commands, and told them apart by the member that is set.
constexpr const char* version_1_type = "control";

std::string type_within_version_1(const Value& body) {
    for (const auto& [member, type] : {std::pair{"cancelled_by", Cancel::type},
                                       {"end", End::type},
                                       {"signal", Signal::type},
                                       {"suspend", Suspend::type},
                                       {"waits_for", Explain::type}})
        if (!body[member].is_null())
            return type;
    return body["attach"] == true ? Attach::type : Update::type;
}

Message to_version_1(Message message, Command command) {
    // Its keepers die of a state that they do not know.
    if (auto* end = std::get_if<End>(&command); end && end->cause.state == State::Requeued) {
        end->cause.state = State::Cancelled;
        message.body = to_value(*end);
    }
    if (std::holds_alternative<Attach>(command))
        message.body.set("attach", true);
    message.type = version_1_type;
    return message;
}

template <class... Kinds>
void read_any(const Message& message, std::optional<std::variant<Kinds...>>& command) {
    const auto take = [&](auto read) {
        if (read)
            command = std::move(*read);
    };
    (take(message.as<Kinds>()), ...);
}

} // namespace

void Update::apply(Record& record) const {
    if (time_limit)
        record.time_limit = *time_limit > 0us ? time_limit : std::nullopt;
    record.name = name.value_or(record.name);
    record.user = user.value_or(record.user);
}

const Id& target_of(const Command& command) {
    return std::visit([](const auto& each) -> const Id& { return each.id; }, command);
}

std::optional<Command> read_command(const Message& message) {
    if (message.type == version_1_type)
        return read_command(
            {type_within_version_1(message.body), message.body, {}, message.version});
    std::optional<Command> command;
    read_any(message, command);
    return command;
}

Message write_command(const Command& command, Fd attachment, int version) {
    Message message = std::visit(
        [&](const auto& each) { return Message::of(each, std::move(attachment)); }, command);
    return version == 1 ? to_version_1(std::move(message), command) : std::move(message);
}

} // namespace corral::message
