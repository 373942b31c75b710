// Random trees, what can be observed of a tree, and a whole transfer inside one process.
#pragma once

#include "base/directory.h"
#include "fixtures.h"
#include "helper/broadcast/origin.h"
#include "helper/broadcast/receiver.h"

#include <fcntl.h>
#include <unistd.h>

#include <random>

namespace corral::broadcast {

/// Stretches of noise, text and zeros, so that some blocks shrink and some do not.
inline std::string random_content(std::mt19937& random, size_t size) {
    std::string content;
    while (content.size() < size) {
        const size_t kind = random() % 3;
        const size_t length = random() % 20'000;
        if (kind > 0)
            content.append(length, kind == 1 ? '\0' : 'x');
        for (size_t i = 0; kind == 0 && i < length; i += 4) {
            const auto word = static_cast<uint32_t>(random());
            content.append(reinterpret_cast<const char*>(&word), sizeof word);
        }
    }
    return content.substr(0, size);
}

inline void write_at(const std::string& path, off_t offset, std::string_view bytes) {
    const Fd file(check(open(path.c_str(), O_WRONLY | O_CREAT, 0644), "cannot open {}", path));
    check(pwrite(file.get(), bytes.data(), bytes.size(), offset), "cannot write {}", path);
}

/// Adds to whatever is there.
inline void grow_random_tree(const std::string& top, std::mt19937& random, int entries) {
    mkdir(top.c_str(), 0755);
    std::vector<std::string> folders{top};
    std::vector<std::string> files;
    for (int i = 0; i < entries; ++i) {
        std::string path = format("{}/{}", folders[random() % folders.size()], random());
        for (size_t length = random() % 12; length > 0; --length)
            if (const auto byte = static_cast<char>(1 + random() % 255); byte != '/')
                path += byte;
        const size_t kind = random() % 8;
        if (kind == 0) {
            check(mkdir(path.c_str(), 0700 | (random() & 01077)), "cannot make {}", path);
            folders.push_back(path);
        } else if (kind == 1) {
            check(symlink(random() % 2 ? "../nowhere" : "/", path.c_str()), "cannot make {}", path);
        } else if (kind == 2 && !files.empty()) {
            check(link(files[random() % files.size()].c_str(), path.c_str()), "cannot link");
        } else {
            write_at(path, kind == 3 ? 1 << 20 : 0,
                     random_content(random, random() % (1U << (random() % 20))));
            if (kind == 4)
                check(truncate(path.c_str(), 2 << 20), "cannot extend {}", path);
            chmod(path.c_str(), 0600 | (random() & 0177));
            files.push_back(path);
        }
        const timespec time{static_cast<time_t>(random() % 2'000'000'000) - 100'000'000,
                            static_cast<long>(random() % 1'000'000'000)};
        const timespec times[] = {time, time};
        utimensat(AT_FDCWD, path.c_str(), times, AT_SYMLINK_NOFOLLOW);
    }
}

inline struct stat status_of(const std::string& path) {
    struct stat status {};
    check(lstat(path.c_str(), &status), "cannot read {}", path);
    return status;
}

/// Type, mode, time, content, holes and hard links, by path. It shares no code with the product.
inline std::map<std::string, std::string> snapshot(const std::string& top) {
    namespace fs = std::filesystem;
    std::map<std::string, std::string> entries{{"", ""}};
    if (fs::is_directory(top))
        for (const auto& entry : fs::recursive_directory_iterator(top))
            entries[entry.path().string().substr(top.size())];
    std::map<ino_t, std::string> first_name;
    for (auto& [name, text] : entries) {
        const std::string path = top + name;
        const struct stat status = status_of(path);
        text =
            format("{:o} {}.{} {}", status.st_mode, status.st_mtim.tv_sec, status.st_mtim.tv_nsec,
                   first_name.emplace(status.st_ino, name).first->second);
        if (S_ISLNK(status.st_mode))
            text += " -> " + fs::read_symlink(path).string();
        if (!S_ISREG(status.st_mode))
            continue;
        const Fd file(open(path.c_str(), O_RDONLY));
        std::string content(static_cast<size_t>(status.st_size), '\0');
        check(read(file.get(), content.data(), content.size()), "cannot read {}", path);
        text += format(" {} bytes, hash {}, data at {}, hole at {}", content.size(),
                       std::hash<std::string>()(content), lseek(file.get(), 0, SEEK_DATA),
                       lseek(file.get(), 0, SEEK_HOLE));
    }
    return entries;
}

inline Plan plan_for(const std::string& destination, std::optional<Compression> compression = {},
                     size_t block_size = 64 << 10) {
    Plan plan{.opening = {}, .packing = {compression, block_size}};
    plan.opening.destination = destination;
    plan.opening.offer.preserve = true;
    return plan;
}

struct Copy {
    Report outcome;
    Bytes sent;
};

inline Copy copy(const std::string& source, Plan plan, const ReceiverHooks& hooks = {}) {
    std::future<Reception> reception;
    plan.start_receiver = [&](const Opening& opening) {
        auto ends = make_stream_pair();
        reception = std::async(std::launch::async, [=, socket = std::move(ends.second)] {
            return receive(socket.get(), {opening.destination, opening.options}, hooks);
        });
        return Peer{.socket = std::move(ends.first)};
    };
    const Summary summary = send(Source(source), plan);
    return {summary.outcomes.at(""), summary.sent};
}

} // namespace corral::broadcast
