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

Letter to_version_1(Letter letter, Command command) {
    // Its keepers die of a state that they do not know.
    if (auto* end = std::get_if<End>(&command); end && end->cause.state == State::Requeued) {
        end->cause.state = State::Cancelled;
        letter.body = to_value(*end);
    }
    if (std::holds_alternative<Attach>(command))
        letter.body.set("attach", true);
    letter.type = version_1_type;
    return letter;
}

template <class... Kinds>
void read_any(const Letter& letter, std::optional<std::variant<Kinds...>>& command) {
    const auto take = [&](auto message) {
        if (message)
            command = std::move(*message);
    };
    (take(letter.as<Kinds>()), ...);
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

std::optional<Command> read_command(const Letter& letter) {
    if (letter.type == version_1_type)
        return read_command({type_within_version_1(letter.body), letter.body, {}, letter.version});
    std::optional<Command> command;
    read_any(letter, command);
    return command;
}

Letter write_command(const Command& command, Fd attachment, int version) {
    Letter letter = std::visit(
        [&](const auto& each) { return Letter::of(each, std::move(attachment)); }, command);
    return version == 1 ? to_version_1(std::move(letter), command) : std::move(letter);
}

} // namespace corral::message
