#include "protocol/commands.h"

namespace corral::message {
namespace {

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
    amendments.apply(record);
}

const Id& target_of(const Command& command) {
    return std::visit([](const auto& each) -> const Id& { return each.id; }, command);
}

std::optional<Command> read_command(const Message& message) {
    std::optional<Command> command;
    read_any(message, command);
    return command;
}

Message write_command(const Command& command, Fd attachment) {
    return std::visit([&](const auto& each) { return Message::of(each, std::move(attachment)); },
                      command);
}

} // namespace corral::message
