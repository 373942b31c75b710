#include "spool/command_log.h"

#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

namespace corral {
namespace {

constexpr int segment_version = 1;
constexpr const char* draft_segment = "draft";

std::string folder_of(const std::string& spool, const Id& sweep) {
    return format("{}/{}.commands", spool, sweep);
}

std::string line_of(const char* kind, Value record) {
    return to_json(Value().set("version", segment_version).set(kind, std::move(record))) + "\n";
}

std::vector<Record> read_segment(std::string_view content, const Record* ended) {
    std::vector<Record> records;
    std::map<Id, Record> running;
    for (const std::string& text : split(content, '\n')) {
        try {
            const Value line = parse_json(text);
            if (!line["record"].is_null())
                running.erase(records.emplace_back(from_value<Record>(line["record"])).id);
            else if (ended)
                running.emplace(Id::parse(line["start"]["id"].string()),
                                from_value<Record>(line["start"]));
        } catch (const Error&) { // The end of the file, or a line that was cut short.
        }
    }
    for (const auto& [id, start] : running) {
        Record& lost = records.emplace_back(describe_command(*ended, id.command_number(), {}));
        lost.command = start.command;
        lost.start = start.start;
        lost.end = ended->end;
        lost.take_cause({State::Lost, ended->reason.value_or("its keeper died")});
    }
    return records;
}

} // namespace

Record describe_command(const Record& sweep, int index, const std::string& line) {
    Record record;
    record.id = sweep.id.command(index);
    record.restarts = sweep.restarts;
    record.array_job = sweep.array_job;
    record.array_index = sweep.array_index;
    record.node = sweep.node;
    record.name = sweep.name;
    record.user = sweep.user;
    record.uid = sweep.uid;
    record.command = abridge_command({"/bin/sh", "-c", line});
    // --resume knows a command by this text, so it must tell long ones apart too.
    if (record.command.back() != line)
        record.command.back() += format(" ({:016x})", std::hash<std::string>()(line));
    record.cwd = sweep.cwd;
    record.submitted = sweep.submitted;
    record.cpu_confinement = "affinity";
    return record;
}

CommandLog::CommandLog(const std::string& spool, const Id& sweep)
    : directory_(Directory::create(folder_of(spool, sweep), 0700)) {
    rotate();
}

void CommandLog::started(const Record& command) {
    Value start;
    start.set("id", command.id.text()).set("command", to_value(command.command));
    start.set("start_usec", to_value(command.start));
    write_all(segment_.get(), running_[command.id] = line_of("start", std::move(start)));
}

void CommandLog::ended(const Record& command) {
    write_all(segment_.get(), line_of("record", to_value(command, Nulls::Dropped)));
    running_.erase(command.id);
    ++unfiled_;
}

void CommandLog::rotate() {
    Fd next = directory_.open(draft_segment, O_WRONLY | O_CREAT | O_TRUNC);
    for (const auto& [id, line] : running_)
        write_all(next.get(), line);
    check(renameat(directory_.fd(), draft_segment, directory_.fd(),
                   format("{:010}", segments_++).c_str()),
          "cannot write in {}", directory_.path());
    segment_ = std::move(next);
    unfiled_ = 0;
}

void sync_commands(const std::string& spool, const Id& sweep) {
    const Directory directory(folder_of(spool, sweep));
    for (const std::string& name : directory.list())
        // One that has gone meanwhile is in the history.
        if (const Fd segment{openat(directory.fd(), name.c_str(), O_RDONLY | O_CLOEXEC)})
            check(fsync(segment.get()), "cannot sync {}", directory.path_of(name));
    directory.sync();
}

bool remove_commands(const std::string& spool, const Id& sweep) {
    const auto directory = Directory::open_if_exists(folder_of(spool, sweep));
    if (!directory)
        return true;
    for (const std::string& name : directory->list())
        unlinkat(directory->fd(), name.c_str(), 0);
    return rmdir(directory->path().c_str()) == 0;
}

void collect_commands(const std::string& spool, const Id& sweep, const Record* ended,
                      const std::function<void(const std::vector<Record>&)>& file) {
    const auto directory = Directory::open_if_exists(folder_of(spool, sweep));
    if (!directory)
        return;
    std::vector<std::string> segments = directory->list();
    std::erase(segments, draft_segment);
    for (const std::string& name : segments) {
        const bool last = name == segments.back();
        if (last && !ended)
            return;
        const Fd segment = directory->open(name, O_RDONLY);
        file(read_segment(read_all(segment.get(), SIZE_MAX), last ? ended : nullptr));
        unlinkat(directory->fd(), name.c_str(), 0);
    }
    if (ended)
        remove_commands(spool, sweep);
}

} // namespace corral
