// What unit tests in several folders need.
#pragma once

#include "base/error.h"

#include <gmock/gmock.h>

#include <filesystem>
#include <fstream>

namespace corral {

using testing::ElementsAre;
using testing::HasSubstr;

/// The message of the Error that the work throws.
template <class Work>
std::string error_of(Work work) {
    try {
        work();
    } catch (const Error& error) {
        return error.what();
    }
    return "(no error)";
}

class TemporaryTree {
public:
    TemporaryTree() : path_(testing::TempDir() + "corral-XXXXXX") {
        check(mkdtemp(path_.data()) ? 0 : -1, "cannot make {}", path_);
    }
    TemporaryTree(const TemporaryTree&) = delete;
    ~TemporaryTree() { std::filesystem::remove_all(path_); }

    const std::string& path() const { return path_; }

    /// Makes the file, and its folders.
    void write(const std::string& name, std::string_view content) const {
        const std::filesystem::path file = path_ + "/" + name;
        std::filesystem::create_directories(file.parent_path());
        std::ofstream(file, std::ios::binary) << content;
    }

private:
    std::string path_;
};

} // namespace corral
