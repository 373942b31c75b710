#include "cli/sweep/earlier_sweep.h"

#include "accounting/query.h"
#include "base/enum_names.h"
#include "spool/command_log.h"

#include <algorithm>
#include <map>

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
        for (auto word = sweep.command.begin(); word != sweep.command.end() && *word != "--";
             ++word)
            if (word->starts_with(resume_flag))
                next = Id::parse(word->substr(resume_flag.size()));
        if (next && std::ranges::count(chain, *next) > 0)
            next.reset();
    }
    return chain;
}

/// Oldest first, so that a later sweep has the last word on an index.
void for_each_command(NodeClient& node, const Id& sweep,
                      const std::function<void(size_t index, const Value& record)>& each) {
    for (const Id& step : chain_of(node, sweep)) {
        HistoryQuery query;
        query.ids = {step};
        node.read_history(changed_from_default(query), true, [&](const Value& record) {
            if (const Id id = Id::parse(record["id"].string()); id.is_command())
                each(static_cast<size_t>(id.command_number()), record);
        });
    }
}

} // namespace

Record find_ended_sweep(NodeClient& node, const Id& id) {
    const View view = node.status(id.step(std::max(id.step_number(), 0)));
    if (!TypedSweep::of(view.record))
        fail_invalid("--resume: {} is not a sweep", view.record.id.title());
    if (view.alive)
        fail(ErrorKind::Busy, "--resume: {} has not ended yet", view.record.id.title());
    return view.record;
}

std::string recall_input(NodeClient& node, const Record& sweep) {
    std::map<size_t, std::string> lines;
    for_each_command(node, sweep.id, [&](size_t index, const Value& record) {
        lines[index] = record["command"].array().back().string();
    });
    const std::optional<Tally>& tally = sweep.tally;
    std::string input;
    for (const auto& [index, line] : lines)
        input += line + "\n";
    // A record has only the beginning of a long line, and no bytes that are not UTF-8.
    const bool is_exact =
        input.find("… (") == std::string::npos && input.find("\uFFFD") == std::string::npos;
    if (!tally || tally->total != tally->completed + tally->failed || !is_exact)
        fail_invalid("--resume: {} read its commands from stdin, and its records do not have them "
                     "all; give them again, as in \"corral map --resume {} -\"",
                     sweep.title(), sweep.id);
    return input;
}

sweep::Numbering::Past recall_sweep(NodeClient& node, const Id& id) {
    sweep::Numbering::Past past;
    past.fingerprint = [](const std::string& text) {
        return hash_of(to_value(describe_command({}, 0, text).command));
    };
    for_each_command(node, id, [&](size_t index, const Value& record) {
        past.commands.resize(std::max(past.commands.size(), index + 1));
        past.commands[index] = {hash_of(record["command"]),
                                record["state"].string() == name_of(State::Completed)};
    });
    return past;
}

} // namespace corral::cli
