#include "cli/sweep/earlier_sweep.h"

#include "accounting/query.h"
#include "spool/command_log.h"

namespace corral::cli {
namespace {

/// Of its JSON, since the history has had to replace bytes that are not UTF-8.
size_t hash_of(const Value& command) {
    return std::hash<std::string>()(to_json(command)) | 1;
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

EarlierSweep::EarlierSweep(NodeClient& node, const Id& id) {
    for (std::optional<Id> next = id; next;) {
        const Record sweep = find_ended_sweep(node, *std::exchange(next, std::nullopt));
        for (const std::string& word : sweep.command)
            if (word.starts_with(resume_flag))
                next = Id::parse(word.substr(resume_flag.size()));
        if (next >= sweep.id)
            next.reset();
        HistoryQuery query;
        query.ids = {sweep.id};
        query.states = {State::Completed};
        node.read_history(changed_from_default(query), [this](const Value& record) {
            const Id each = Id::parse(record["id"].string());
            if (!each.is_command())
                return;
            const auto index = static_cast<size_t>(each.command_number());
            hashes_.resize(std::max(hashes_.size(), index + 1));
            if (hashes_[index] == 0) // A later sweep has the last word.
                hashes_[index] = hash_of(record["command"]);
        });
    }
}

bool EarlierSweep::completed(int index, const std::string& command) const {
    return std::cmp_less(index, hashes_.size()) &&
           hashes_[static_cast<size_t>(index)] ==
               hash_of(to_value(describe_command({}, index, command).command));
}

} // namespace corral::cli
