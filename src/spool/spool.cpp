#include "spool/spool.h"

#include "base/error.h"
#include "base/host.h"
#include "base/text.h"
#include "base/value.h"
#include "job/events.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <set>

namespace corral {
namespace {

constexpr int format_version = 1;

std::string line_for(const Record& record) {
    Value line;
    line.set("version", format_version).set("boot_id", boot_id()).set("record", to_value(record));
    return to_json(line) + "\n";
}

/// Room for the finished record: the marker's size, samples, a reason, and a line for each task.
off_t space_for(const Record& record, size_t marker_size) {
    const size_t tasks = record.id.is_step() ? static_cast<size_t>(record.ntasks) : 0;
    return static_cast<off_t>(marker_size + 6000 + tasks * 256);
}

/// Past the file's end where that is possible, since cutting a file short can wait for the disk.
void reserve(const Fd& file, off_t size) {
    if (fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, size) == 0)
        return;
    errno = errno == EOPNOTSUPP ? posix_fallocate(file.get(), 0, size) : errno;
    check(-errno, "cannot reserve space");
}

} // namespace

void Spool::mark(const Record& record) const {
    const std::string id = record.id.text();
    const std::string line = line_for(record);
    try {
        reserve(directory_.open(id + ".reserve", O_WRONLY | O_CREAT),
                space_for(record, line.size()));
        write_all(directory_.open(id + ".start", O_WRONLY | O_CREAT | O_TRUNC).get(), line);
    } catch (const Error& error) {
        refuse({record.id}, error);
    }
}

void Spool::secure(const std::vector<Id>& ids) const {
    try {
        sync_markers(ids);
    } catch (const Error& error) {
        refuse(ids, error);
    }
}

void Spool::unmark(const Id& id) const {
    for (const char* suffix : {".reserve", ".start"})
        unlinkat(directory_.fd(), (id.text() + suffix).c_str(), 0);
}

void Spool::refuse(const std::vector<Id>& ids, const Error& error) const {
    for (const Id& id : ids)
        unmark(id);
    fail(ErrorKind::Failed,
         "cannot keep a record in {}: {} (an administrator must make room, or mend the disk)",
         directory_.path(), describe_errno(error.error_number()));
}

void Spool::mark_started(const Record& record) const {
    try {
        write_all(directory_.open(record.id.text() + ".start", O_WRONLY | O_APPEND).get(),
                  line_for(record));
    } catch (const Error& error) {
        log(Priority::Warning, "cannot note the start of {}: {}", record.id.title(), error.what());
    }
}

void Spool::sync_markers(const std::vector<Id>& ids) const {
    for (const Id& id : ids)
        if (const Fd marker{
                openat(directory_.fd(), (id.text() + ".start").c_str(), O_RDONLY | O_CLOEXEC)})
            check(fsync(marker.get()), "cannot sync the marker of {}", id.title());
    directory_.sync();
}

bool Spool::publish(const Record& record, bool sync) const {
    const std::string id = record.id.text();
    const std::string draft = format("{}.draft{}", id, gettid());
    const std::string line = line_for(record);
    const int at = directory_.fd();
    renameat(at, (id + ".reserve").c_str(), at, draft.c_str());
    try {
        const Fd file = directory_.open(draft, O_WRONLY | O_CREAT);
        write_all(file.get(), line);
        if (const auto size = static_cast<off_t>(line.size());
            lseek(file.get(), 0, SEEK_END) > size)
            check(ftruncate(file.get(), size), "cannot truncate");
        check(sync ? fsync(file.get()) : 0, "cannot sync");
        check(renameat2(at, draft.c_str(), at, (id + ".record").c_str(), RENAME_NOREPLACE),
              "cannot rename");
    } catch (const Error& error) {
        unlinkat(at, draft.c_str(), 0);
        if (error.error_number() == EEXIST)
            return false;
        fail_with_errno(error.error_number(), format("cannot write the record of {} in {}",
                                                     record.id.title(), directory_.path()));
    }
    if (sync)
        directory_.sync();
    return true;
}

Record Spool::finish(const Record& record, bool& spooled) const {
    spooled = true;
    try {
        // A sync would be much of a short step's life; the daemon makes one moments later.
        if (!publish(record, record.elapsed > 1s))
            return read(record.id).value_or(record);
    } catch (const Error& error) {
        event::about(record, event::fault, error.what()).send();
        spooled = false;
    }
    event::log_end(record);
    return record;
}

Record Spool::as_lost(const Id& id) const {
    Record record;
    record.id = id;
    bool same_boot = false;
    for (const std::string& text :
         split(directory_.read(id.text() + ".start").value_or(""), '\n')) {
        try {
            const Value line = parse_json(text);
            record = from_value<Record>(line["record"]);
            same_boot = line["boot_id"] == boot_id();
        } catch (const Error&) {
            break; // The end of the file, or a line that a reset cut short.
        }
    }
    record.elapsed = record.suspended = std::nullopt;
    record.end = wall_now();
    record.take_cause(
        {State::Lost, same_boot ? "its keeper died" : "the node went down while it ran"});
    return record;
}

std::optional<Record> Spool::read(const Id& id) const {
    const std::string name = id.text() + ".record";
    const auto content = directory_.read(name);
    if (!content)
        return std::nullopt;
    try {
        return from_value<Record>(parse_json(*content)["record"]);
    } catch (const Error& error) {
        const std::string aside = id.text() + ".damaged";
        log(Priority::Warning, "cannot read {} ({}); keeping it as {}", directory_.path_of(name),
            error.what(), aside);
        renameat(directory_.fd(), name.c_str(), directory_.fd(), aside.c_str());
        return std::nullopt;
    }
}

std::vector<Id> Spool::ids() const {
    std::set<Id> found;
    for (const std::string& name : directory_.list())
        if (const auto id = Id::try_parse(name.substr(0, name.rfind('.')));
            id && (name.ends_with(".start") || name.ends_with(".record")))
            found.insert(*id);
    return {found.begin(), found.end()};
}

void Spool::remove(const Id& id) const {
    // The record goes last: a marker that was left alone would be taken for a lost step.
    for (const char* suffix : {".reserve", ".start", ".record"})
        directory_.remove(id.text() + suffix);
}

} // namespace corral
