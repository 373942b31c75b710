#include "helper/broadcast/unpacker.h"

#include "base/text.h"

#include <fcntl.h>
#include <unistd.h>

namespace corral::broadcast {
namespace {

void require(bool condition, const char* otherwise) {
    if (!condition)
        fail_invalid("the stream is corrupt: {}", otherwise);
}

[[noreturn]] void fail_changed(const std::string& path) {
    fail(ErrorKind::Failed, "{} or its source changed during the update (send it again)", path);
}

std::array<timespec, 2> times_for(const timespec& modified) {
    return {timespec{0, UTIME_OMIT}, modified};
}

} // namespace

Unpacker::Unpacker(const Stage& stage, const Offer& offer, Pulse pulse)
    : stage_(stage), offer_(offer), pulse_(std::move(pulse)) {}

void Unpacker::apply(const Record& record) {
    if (record.type == RecordType::Data || record.type == RecordType::Same)
        return add_chunk(record);
    end_file();
    switch (record.type) {
    case RecordType::Folder:
        return begin_folder(record);
    case RecordType::FolderEnd:
        return end_folder();
    case RecordType::File:
        return begin_file(record);
    case RecordType::Symlink:
        return add_symlink(record);
    case RecordType::HardLink:
        return add_hard_link(record);
    default:
        progress_.total = Bytes(static_cast<int64_t>(record.size));
    }
}

void Unpacker::finish() {
    end_file();
    require(progress_.entries > 0 && folders_.empty(), "it ends inside a folder, or is empty");
    progress_.total = progress_.done;
}

Unpacker::Place Unpacker::place_of(const Record& record) {
    // The copy belongs to whoever receives it, so a file must not keep a set-id bit.
    const mode_t mode = record.mode & (record.type == RecordType::Folder ? 03777U : 0777U);
    const auto modified = offer_.preserve ? std::optional(record.modified) : std::nullopt;
    if (progress_.entries++ == 0) {
        require(record.name.empty() &&
                    record.type == (offer_.tree ? RecordType::Folder : RecordType::File),
                "it does not start with what it offered");
        return {stage_.folder(), stage_.hidden_name(), stage_.destination(), mode, modified};
    }
    require(!folders_.empty() && !record.name.empty(), "an entry lies outside the top folder");
    const Folder& parent = folders_.back();
    const std::string name(record.name);
    return {parent.made.get(), name, parent.place.path + "/" + name, mode, modified};
}

void Unpacker::apply_attributes(int fd, const Place& place) {
    check(fchmod(fd, place.mode), "cannot set the mode of {}", place.path);
    if (place.modified)
        check(futimens(fd, times_for(*place.modified).data()), "cannot set the time of {}",
              place.path);
}

void Unpacker::begin_folder(const Record& record) {
    require(folders_.size() < deepest_folder, "its folders are nested too deeply");
    Folder folder{place_of(record), {}, {}};
    const Place& place = folder.place;
    // Private until it is complete, so that nobody else can plant anything in it.
    check(mkdirat(place.folder, place.name.c_str(), 0700), "cannot make {}", place.path);
    folder.made = open_folder(place.folder, place.name);
    check(folder.made.get(), "cannot open {}", place.path);
    if (offer_.update)
        folder.old = folders_.empty() ? open_folder(stage_.folder(), stage_.final_name())
                                      : open_folder(folders_.back().old.get(), place.name);
    folders_.push_back(std::move(folder));
}

void Unpacker::end_folder() {
    require(!folders_.empty(), "it leaves the top folder");
    apply_attributes(folders_.back().made.get(), folders_.back().place);
    folders_.pop_back();
}

void Unpacker::begin_file(const Record& record) {
    File& file = file_.emplace(File{place_of(record), record.size});
    if (offer_.update && folders_.empty())
        file.old.emplace(stage_.folder(), stage_.final_name());
    else if (offer_.update)
        file.old.emplace(folders_.back().old.get(), file.place.name);
    if (!file.old || !file.old->could_stand_for(file.size, file.place.mode, file.place.modified))
        create_file();
}

void Unpacker::create_file() {
    const Place& place = file_->place;
    file_->made = Fd(check(
        openat(place.folder, place.name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600),
        "cannot make {}", place.path));
    const auto copy = [this](uint64_t offset, std::string_view bytes) {
        pulse_();
        write(offset, bytes);
    };
    if (file_->old && !file_->old->read_up_to(file_->end, copy))
        fail_changed(place.path);
}

void Unpacker::add_chunk(const Record& record) {
    require(file_ && record.size > 0 && record.offset >= file_->end &&
                record.offset + record.size <= file_->size,
            "a chunk lies outside its file");
    File& file = *file_;
    const bool same = record.type == RecordType::Same;
    require(!same || file.old, "it is no update, yet refers to an old copy");
    if (!file.made && (!same || !file.old->is_hole(file.end, record.offset)))
        create_file();
    const auto content = same ? file.old->find(record) : record.bytes;
    if (!content)
        fail_changed(file.place.path);
    if (file.made)
        write(record.offset, *content);
    file.end = record.offset + record.size;
    progress_.done = progress_.done + Bytes(static_cast<int64_t>(record.size));
}

void Unpacker::write(uint64_t offset, std::string_view bytes) {
    while (!bytes.empty()) {
        const auto written = static_cast<size_t>(
            check(pwrite(file_->made.get(), bytes.data(), bytes.size(), static_cast<off_t>(offset)),
                  "cannot write {}", file_->place.path));
        bytes.remove_prefix(written);
        offset += written;
    }
}

void Unpacker::end_file() {
    if (!file_)
        return;
    File& file = *file_;
    const Place& place = file.place;
    if (!file.made) {
        if (file.old->is_hole(file.end, file.size) && file.old->link_as(place.folder, place.name))
            return file_.reset();
        create_file();
    }
    // After an update, the old file may have had a hole where the source has zeros at its end.
    if (file.end < file.size || file.old)
        check(ftruncate(file.made.get(), static_cast<off_t>(file.size)), "cannot write {}",
              place.path);
    apply_attributes(file.made.get(), place);
    // NFS reports a full disk only now.
    check(close(file.made.release()), "cannot write {}", place.path);
    file_.reset();
}

void Unpacker::add_symlink(const Record& record) {
    const Place place = place_of(record);
    check(symlinkat(std::string(record.bytes).c_str(), place.folder, place.name.c_str()),
          "cannot make {}", place.path);
    if (place.modified)
        check(utimensat(place.folder, place.name.c_str(), times_for(*place.modified).data(),
                        AT_SYMLINK_NOFOLLOW),
              "cannot set the time of {}", place.path);
}

void Unpacker::add_hard_link(const Record& record) {
    const Place place = place_of(record);
    const std::vector<std::string> steps = split(record.bytes, '/');
    Fd folder = Fd::duplicate(folders_.front().made.get());
    for (const std::string& step : steps) {
        require(is_entry_name(step), "a hard link would lead out of the tree");
        if (&step != &steps.back())
            folder = Fd(check(
                openat(folder.get(), step.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC),
                "cannot link {}", place.path));
    }
    check(linkat(folder.get(), steps.back().c_str(), place.folder, place.name.c_str(), 0),
          "cannot link {}", place.path);
}

} // namespace corral::broadcast
