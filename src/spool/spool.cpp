#include "spool/spool.h"

#include "base/error.h"
#include "base/host.h"
#include "base/text.h"
#include "base/value.h"
#include "job/events.h"
#include "job/stopping.h"
#include "spool/command_log.h"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <set>

namespace corral {
namespace {

constexpr int format_version = 1;

std::string line_for(const Record& record) {
    Value line;
    line.set("version", format_version)
        .set("boot_id", boot_id())
        .set("record", to_value(record, Nulls::Dropped));
    return to_json(line) + "\n";
}

/// Room for the finished record: the marker's size, figures, samples, a reason, and a line for each
/// task.
off_t space_for(const Record& record, size_t marker_size) {
    const size_t tasks = record.id.is_step() ? static_cast<size_t>(record.ntasks) : 0;
    return static_cast<off_t>(marker_size + 7500 + tasks * 256);
}

/// Past the file's end where that is possible, since cutting a file short can wait for the disk.
void reserve(const Fd& file, off_t size) {
    if (fallocate(file.get(), FALLOC_FL_KEEP_SIZE, 0, size) == 0)
        return;
    errno = errno == EOPNOTSUPP ? posix_fallocate(file.get(), 0, size) : errno;
    check(-errno, "cannot reserve space");
}

[[noreturn]] void fail_for_room(const Directory& spool, const Error& error) {
    fail(ErrorKind::Failed,
         "cannot keep a record in {}: {} (an administrator must make room, or mend the disk)",
         spool.path(), describe_errno(error.error_number()));
}

/// Into the space that was set aside for it, if there is some. False if there is a record already.
bool put_record(const Directory& folder, const Record& record, bool sync) {
    const std::string id = record.id.text();
    const std::string draft = format("{}.draft{}", id, gettid());
    const std::string line = line_for(record);
    const int at = folder.fd();
    renameat(at, (id + ".reserve").c_str(), at, draft.c_str());
    try {
        const Fd file = folder.open(draft, O_WRONLY | O_CREAT);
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
                                                     record.id.title(), folder.path()));
    }
    return true;
}

std::optional<Record> read_record(const Directory& folder, const Id& id) {
    const std::string name = id.text() + ".record";
    const auto content = folder.read(name);
    if (!content)
        return std::nullopt;
    try {
        return from_value<Record>(parse_json(*content)["record"]);
    } catch (const Error& error) {
        const std::string aside = id.text() + ".damaged";
        log(Priority::Warning, "cannot read {} ({}); keeping it as {}", folder.path_of(name),
            error.what(), aside);
        renameat(folder.fd(), name.c_str(), folder.fd(), aside.c_str());
        return std::nullopt;
    }
}

struct Marker {
    std::optional<Record> record;
    bool same_boot = false;
};

Marker read_marker(const Directory& folder, const Id& id) {
    Marker last;
    for (const std::string& text : split(folder.read(id.text() + ".start").value_or(""), '\n')) {
        try {
            const Value line = parse_json(text);
            last = {from_value<Record>(line["record"]), line["boot_id"] == boot_id()};
        } catch (const Error&) {
            break; // The end of the file, or a line that a power loss cut short.
        }
    }
    return last;
}

std::set<Id> ids_in(const Directory& folder, std::initializer_list<std::string_view> suffixes) {
    std::set<Id> found;
    for (const std::string& name : folder.list())
        for (const std::string_view suffix : suffixes)
            if (name.ends_with(suffix))
                if (const auto id = Id::try_parse(name.substr(0, name.rfind('.'))))
                    found.insert(*id);
    return found;
}

} // namespace

void Spool::mark(const Record& record) const {
    const std::string id = record.id.text();
    const std::string line = line_for(record);
    try {
        finish_removal(record.id); // A requeued job has the id of its earlier run.
        reserve(directory_.open(id + ".reserve", O_WRONLY | O_CREAT),
                space_for(record, line.size()));
        write_all(directory_.open(id + ".start", O_WRONLY | O_CREAT | O_TRUNC).get(), line);
    } catch (const Error& error) {
        if (!record.slurm_job_id)
            refuse({record.id}, error);
        unmark(record.id);
    }
}

void Spool::make_room(const Record& record, size_t more) const {
    try {
        reserve(directory_.open(record.id.text() + ".reserve", O_WRONLY | O_CREAT),
                space_for(record, line_for(record).size() + more));
    } catch (const Error& error) {
        fail_for_room(directory_, error);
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
    fail_for_room(directory_, error);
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
    if (fallback_.knows(record.id))
        return false;
    try {
        if (!put_record(directory_, record, sync))
            return false;
    } catch (const Error& error) {
        if (directory_.has(record.id.text() + ".record"))
            return false;
        event::about(
            record, event::fault,
            format("{}; keeping it in {}, which a reboot empties", error.what(), fallback_.path()))
            .send();
        return put_record(fallback_.create(), record, false);
    }
    if (sync)
        directory_.sync();
    return true;
}

Record Spool::finish(const Record& record, bool& spooled) const {
    try {
        // A sync would be much of a short step's life; the daemon makes one moments later.
        const bool first = publish(record, record.elapsed > 1s);
        // The daemon keeps a copy of what is only in memory.
        spooled = !fallback_.knows(record.id);
        if (!first)
            return read(record.id).value_or(record);
    } catch (const Error& error) {
        event::about(record, event::fault, error.what()).send();
        spooled = false;
    }
    event::log_end(record);
    if (record.slurm_step_id && record.id.is_step() && record.state == State::Lost)
        slurm_notes_.add(SlurmNotes::Kind::LostStep);
    return record;
}

std::optional<Record> Spool::marked(const Id& id) const {
    try {
        return read_marker(directory_, id).record;
    } catch (const Error& error) {
        log(Priority::Warning, "cannot read the marker of {}: {}", id.title(), error.what());
        return std::nullopt;
    }
}

Record Spool::as_lost(const Id& id) const {
    const auto [noted, same_boot] = read_marker(directory_, id);
    Record record = noted.value_or(Record());
    record.id = id;
    record.elapsed = record.suspended = std::nullopt;
    record.end = wall_now();
    record.take_cause({State::Lost, same_boot ? "its keeper died" : node_went_down});
    return record;
}

std::optional<Record> Spool::read(const Id& id) const {
    if (auto record = read_record(directory_, id))
        return record;
    const auto fallback = fallback_.open();
    return fallback ? read_record(*fallback, id) : std::nullopt;
}

std::vector<Id> Spool::ids() const {
    const auto fallback = fallback_.open();
    std::set<Id> hidden = fallback ? ids_in(*fallback, {".filed"}) : std::set<Id>();
    std::erase_if(hidden, [this](const Id& id) { return finish_removal(id); });
    std::set<Id> found = ids_in(directory_, {".start", ".record"});
    if (fallback)
        found.merge(ids_in(*fallback, {".record"}));
    std::erase_if(found, [&](const Id& id) { return hidden.contains(id); });
    return {found.begin(), found.end()};
}

void Spool::remove(const Id& id) const {
    if (!clear_from_disk(id))
        fallback_.note_filed(id);
    fallback_.remove_record(id);
}

bool Spool::clear_from_disk(const Id& id) const {
    // The record goes last: a marker that was left alone would be taken for a lost step.
    for (const char* suffix : {".reserve", ".start", ".record"})
        if (unlinkat(directory_.fd(), (id.text() + suffix).c_str(), 0) < 0 && errno != ENOENT)
            return false;
    return true;
}

bool Spool::finish_removal(const Id& id) const {
    return fallback_.settle(
        id, [&] { return remove_commands(directory_.path(), id) && clear_from_disk(id); });
}

} // namespace corral
