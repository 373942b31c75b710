#include "cli/sweep/earlier_sweep.h"

#include "accounting/query.h"
#include "base/enum_names.h"
#include "spool/command_log.h"

#include <algorithm>

namespace corral::cli {
namespace {

/// Of its JSON, since the history has had to replace bytes that are not UTF-8.
size_t hash_of(const Value& command) {
    return std::hash<std::string>()(to_json(command)) | 1;
}

/// The sweep, and each that led to it.
std::deque<Id> chain_of(NodeClient& node, const Id& id) {
    std::deque<Id> chain;
    for (std::optional<Id> next = id; next;) {
        const Record sweep = find_ended_sweep(node, *std::exchange(next, std::nullopt));
        chain.push_front(sweep.id);
        for (const std::string& word : sweep.command)
            if (word.starts_with(resume_flag))
                next = Id::parse(word.substr(resume_flag.size()));
        if (next && std::ranges::count(chain, *next) > 0)
            next.reset();
    }
    return chain;
}

} // namespace

Record find_ended_sweep(NodeClient& node, const Id& id) {
    const View view = node.status(id.step(std::max(id.step_number(), 0)));
    if (view.record.command.empty() || !view.record.command[0].ends_with(feeder_program))
        fail_invalid("--resume: {} is not a sweep", view.record.id.title());
    if (view.alive)
        fail(ErrorKind::Busy, "--resume: {} has not ended yet", view.record.id.title());
    return view.record;
}

sweep::Numbering::Past recall_sweep(NodeClient& node, const Id& id) {
    sweep::Numbering::Past past;
    past.fingerprint = [](const std::string& text) {
        return hash_of(to_value(describe_command({}, 0, text).command));
    };
    // Oldest first, so that a later sweep has the last word on an index.
    for (const Id& step : chain_of(node, id)) {
        HistoryQuery query;
        query.ids = {step};
        node.read_history(changed_from_default(query), [&](const Value& record) {
            const Id each = Id::parse(record["id"].string());
            if (!each.is_command())
                return;
            const auto index = static_cast<size_t>(each.command_number());
            past.commands.resize(std::max(past.commands.size(), index + 1));
            past.commands[index] = {hash_of(record["command"]),
                                    record["state"].string() == name_of(State::Completed)};
        });
    }
    return past;
}

} // namespace corral::cli
