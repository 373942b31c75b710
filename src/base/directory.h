// An open directory, and the small files that are read and written relative to it.
#pragma once

#include "base/fd.h"

#include <sys/types.h>

#include <optional>
#include <string>
#include <vector>

namespace corral {

/// The file's content, or nothing if it cannot be read for any reason.
std::optional<std::string> read_file(const std::string& path);

/// The same without the white space around it, and empty for nothing.
std::string text_in(const std::string& path);
/// fact_among() the lines of a file.
std::string fact_in(const std::string& path, std::string_view prefix);
/// Sorted; none if the directory is missing, or goes meanwhile.
std::vector<std::string> names_in(const std::string& directory, std::string_view prefix = {});

/// Directory::replace() for a path.
void replace_file(const std::string& path, std::string_view content, mode_t mode);

class Directory {
public:
    explicit Directory(const std::string& path);
    static std::optional<Directory> open_if_exists(const std::string& path);
    /// Opens the directory, first making it and its parents if need be.
    static Directory create(const std::string& path, mode_t mode);

    int fd() const { return fd_.get(); }
    const std::string& path() const { return path_; }
    std::string path_of(const std::string& name) const { return path_ + "/" + name; }

    Fd open(const std::string& name, int flags, mode_t mode = 0600) const;
    std::optional<Directory> child(const std::string& name) const;
    Directory make_child(const std::string& name, mode_t mode) const;
    bool has(const std::string& name) const;
    enum class Kind { Any, Folder };
    /// Sorted names, without "." and "..". None if the directory has gone.
    std::vector<std::string> list(Kind kind = Kind::Any) const;

    std::optional<std::string> read(const std::string& name) const;
    /// One write to a file that exists, as the kernel's own files want it.
    void write(const std::string& name, std::string_view content) const;
    /// Replaces the file atomically and durably. Blocks for the disk.
    void replace(const std::string& name, std::string_view content, mode_t mode = 0600) const;
    /// A file that is already gone is no error.
    void remove(const std::string& name) const;
    /// Makes the names in this directory durable. Blocks for the disk.
    void sync() const;

private:
    Directory(Fd fd, std::string path) : fd_(std::move(fd)), path_(std::move(path)) {}
    static std::optional<Directory> open_at(int parent, const std::string& name,
                                            const std::string& path);

    Fd fd_;
    std::string path_;
};

} // namespace corral
