#include "helper/broadcast/old_copy.h"

#include <fcntl.h>
#include <unistd.h>

namespace corral::broadcast {

OldFile::OldFile(int folder, const std::string& name) : file_(open_file(folder, name)) {
    if (file_ && (fstat(file_.get(), &status_) < 0 || !S_ISREG(status_.st_mode)))
        file_.reset();
}

std::optional<std::string_view> OldFile::read(uint64_t offset, uint64_t size) {
    if (chunk_.room() < size)
        chunk_ = Buffer(size);
    if (!file_ || !read_at(file_.get(), chunk_.end(), size, offset))
        return std::nullopt;
    return std::string_view(chunk_.end(), size);
}

std::optional<std::string_view> OldFile::find(const Record& same) {
    const auto content = read(same.offset, same.size);
    return content && checksum(*content) == same.digest ? content : std::nullopt;
}

bool OldFile::could_stand_for(uint64_t size, mode_t mode,
                              const std::optional<timespec>& modified) const {
    // With other names, it would tie the copy to files that the source is not tied to.
    return file_ && status_.st_nlink == 1 && status_.st_uid == geteuid() &&
           static_cast<uint64_t>(status_.st_size) == size && (status_.st_mode & 07777U) == mode &&
           (!modified || (modified->tv_sec == status_.st_mtim.tv_sec &&
                          modified->tv_nsec == status_.st_mtim.tv_nsec));
}

bool OldFile::is_hole(uint64_t begin, uint64_t end) const {
    return !next_extent(file_.get(), begin, end);
}

bool OldFile::read_up_to(uint64_t end,
                         const std::function<void(uint64_t, std::string_view)>& take) {
    for (uint64_t offset = 0; const auto extent = next_extent(file_.get(), offset, end);) {
        for (offset = extent->begin; offset < extent->end;) {
            const auto content = read(offset, std::min(largest_chunk, extent->end - offset));
            if (!content)
                return false;
            take(offset, *content);
            offset += content->size();
        }
    }
    return true;
}

bool OldFile::link_as(int folder, const std::string& name) const {
    // By descriptor, because the old name may by now lead to a file that was never compared.
    return linkat(AT_FDCWD, format("/proc/self/fd/{}", file_.get()).c_str(), folder, name.c_str(),
                  AT_SYMLINK_FOLLOW) == 0;
}

void Surveyor::apply(const Record& record) {
    const int folder = folders_.empty() ? stage_.folder() : folders_.back().get();
    const auto name = [&] {
        return folders_.empty() ? stage_.final_name() : std::string(record.name);
    };
    if (record.type == RecordType::Folder) {
        if (folders_.size() == deepest_folder)
            fail_invalid("the stream is corrupt: its folders are nested too deeply");
        folders_.push_back(open_folder(folder, name()));
    } else if (record.type == RecordType::FolderEnd && !folders_.empty()) {
        folders_.pop_back();
    } else if (record.type == RecordType::File) {
        file_.emplace(folder, name());
    } else if (record.type == RecordType::Same) {
        if (!file_ || !file_->find(record))
            needs_.add(next_chunk_, 1);
        ++next_chunk_;
    }
}

} // namespace corral::broadcast
