// What is to be sent, and a walk over it.
#pragma once

#include "helper/broadcast/filesystem.h"

#include <map>

namespace corral::broadcast {

struct Entry {
    int parent; ///< With `link`, where to open it.
    std::string link;
    std::string name;   ///< In the copy. Empty for the top entry.
    std::string inside; ///< Its path from the top folder.
    std::string path;   ///< For errors.
    struct stat status;
};

class Source {
public:
    /// A file or folder. If the path itself is a symbolic link, it is followed.
    explicit Source(const std::string& path);
    /// A folder that exists only in the copy: these names, with the content of those paths.
    explicit Source(const std::map<std::string, std::string>& files);

    bool is_tree() const { return S_ISDIR(top_.st_mode); }
    /// The identity of the source, then of each folder above it.
    const std::vector<std::string>& lineage() const { return lineage_; }

    /// Depth first, in the order of names. `leave` follows the content of each folder.
    void walk(const std::function<void(const Entry&)>& visit,
              const std::function<void()>& leave) const;

private:
    std::string path_;
    struct stat top_ {};
    std::map<std::string, std::string> gathered_;
    std::vector<std::string> lineage_;
};

} // namespace corral::broadcast
