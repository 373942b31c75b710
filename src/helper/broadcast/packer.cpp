#include "helper/broadcast/packer.h"

#include <unistd.h>

#include <algorithm>
#include <climits>

namespace corral::broadcast {
namespace {

/// Bounds the work that one block stands for, so that a survey keeps flowing.
constexpr size_t most_content_in_block = largest_block;

[[noreturn]] void fail_changed(const Entry& entry) {
    fail(ErrorKind::Failed, "{} changed while it was being sent", entry.path);
}

uint64_t size_of(const struct stat& status) {
    return static_cast<uint64_t>(status.st_size);
}

bool may_have_holes(const struct stat& status) {
    return status.st_blocks * 512 < status.st_size || size_of(status) > largest_chunk;
}

void require_same_status(const Entry& entry, int file) {
    struct stat now {};
    check(fstat(file, &now), "cannot read {}", entry.path);
    const struct stat& before = entry.status;
    if (now.st_ino != before.st_ino || now.st_size != before.st_size ||
        now.st_mtim.tv_sec != before.st_mtim.tv_sec ||
        now.st_mtim.tv_nsec != before.st_mtim.tv_nsec)
        fail_changed(entry);
}

/// For a file that did not end where its size said.
[[noreturn]] void fail_wrong_size(const Entry& entry, int file) {
    require_same_status(entry, file);
    fail(ErrorKind::Unsupported,
         "{} does not hold the {} bytes that its size says, like files in /proc and /sys (cat it "
         "into a file, and send that)",
         entry.path, entry.status.st_size);
}

void read_chunk(const Entry& entry, int file, char* target, uint64_t offset, uint64_t size) {
    if (read_at(file, target, size, offset))
        return;
    check(errno != 0 ? -1 : 0, "cannot read {}", entry.path);
    fail_wrong_size(entry, file);
}

} // namespace

Packer::Packer(const Source& source, Offer offer, Packing packing)
    : source_(source), offer_(std::move(offer)), packing_(packing),
      next_seed_(static_cast<uint64_t>(offer_.seed)), block_(packing.block_size + block_slack),
      effort_(usable_cpus()), thread_([this] { run(); }) {}

Packer::~Packer() {
    stopping_ = true;
    pipeline_.close();
    resume({});
    thread_.join();
}

void Packer::resume(Needs needs) {
    if (auto promise = std::exchange(needs_promise_, std::nullopt))
        promise->set_value(std::move(needs));
}

void Packer::run() {
    try {
        try {
            measure();
            if (offer_.update) {
                surveying_ = true;
                pack_pass();
                surveying_ = false;
                needs_ = needs_future_.get();
            }
            pack_pass();
        } catch (const std::exception&) {
            pipeline_.push({}, [failure = std::current_exception()](Frame&, Coder&) {
                std::rethrow_exception(failure);
            });
        }
    } catch (const Pipeline::Closed&) {
    }
}

/// Also finds the files with two names in the tree. Those alone need remembering, which matters
/// for a conda environment, where every file has another name outside it.
void Packer::measure() {
    std::vector<Inode> linked;
    int64_t total = 0;
    source_.walk(
        [&](const Entry& entry) {
            if (stopping_)
                throw Pipeline::Closed{};
            const struct stat& status = entry.status;
            if (S_ISREG(status.st_mode))
                total += std::min<int64_t>(status.st_size, status.st_blocks * 512);
            if (!S_ISDIR(status.st_mode) && status.st_nlink > 1)
                linked.emplace_back(status.st_dev, status.st_ino);
        },
        [] {});
    total_ = total;
    std::sort(linked.begin(), linked.end());
    for (size_t i = 1; i < linked.size(); ++i)
        if (linked[i] == linked[i - 1])
            linked_twice_.push_back(linked[i]);
}

void Packer::pack_pass() {
    first_path_.clear();
    next_chunk_ = 0;
    done_ = 0;
    entries_ = 0;
    add({.type = RecordType::Totals, .size = static_cast<uint64_t>(total_)});
    source_.walk([this](const Entry& entry) { pack_entry(entry); },
                 [this] { add({RecordType::FolderEnd}); });
    flush();
    total_ = done_.load();
    pipeline_.push(
        Frame::plain(surveying_ ? FrameType::SurveyEnd : FrameType::End, {}, next_seed_++));
}

void Packer::pack_entry(const Entry& entry) {
    if (stopping_)
        throw Pipeline::Closed{};
    ++entries_;
    const struct stat& status = entry.status;
    Record record{.type = RecordType::Folder,
                  .name = entry.name,
                  .mode = status.st_mode & 07777U,
                  .modified = offer_.preserve ? status.st_mtim : timespec{}};
    if (S_ISDIR(status.st_mode))
        return add(record);

    const Inode inode{status.st_dev, status.st_ino};
    if (std::binary_search(linked_twice_.begin(), linked_twice_.end(), inode)) {
        const auto [first, is_new] = first_path_.emplace(inode, entry.inside);
        if (!is_new)
            return add({.type = RecordType::HardLink, .name = entry.name, .bytes = first->second});
    }
    if (S_ISREG(status.st_mode))
        return pack_file(entry, record);

    char target[PATH_MAX];
    const ssize_t size = check(readlinkat(entry.parent, entry.link.c_str(), target, sizeof target),
                               "cannot read {}", entry.path);
    record.type = RecordType::Symlink;
    record.bytes = {target, static_cast<size_t>(size)};
    add(record);
}

void Packer::pack_file(const Entry& entry, Record record) {
    const Fd file = open_file(entry.parent, entry.link);
    check(file.get(), "cannot read {}", entry.path);
    const uint64_t size = size_of(entry.status);
    record.type = RecordType::File;
    record.size = size;
    add(record);

    // Writes through a mapping need not change the file's time. Only a second reading shows them.
    const auto at_risk = [&] { return !surveying_ && size > 0 && may_have_writers(file.get()); };
    auto digest = at_risk() ? std::optional<uint64_t>(0) : std::nullopt;
    each_chunk(entry, file.get(), [&](uint64_t offset, uint64_t length) {
        pack_chunk(entry, file.get(), offset, length, digest);
    });
    if (char beyond = 0; read_at(file.get(), &beyond, 1, size))
        fail_wrong_size(entry, file.get());
    if (digest ? digest != digest_file(entry, file.get()) : at_risk())
        fail_changed(entry);
    require_same_status(entry, file.get());
}

void Packer::each_chunk(const Entry& entry, int file,
                        const std::function<void(uint64_t, uint64_t)>& visit) const {
    // Chunks lie on a fixed grid, so that one hole more or less moves none of the others.
    const uint64_t grid = std::min(largest_chunk, packing_.block_size);
    const uint64_t size = size_of(entry.status);
    auto extent = may_have_holes(entry.status) ? next_extent(file, 0, size) : Extent{0, size};
    for (; extent; extent = next_extent(file, extent->end, size)) {
        for (uint64_t offset = extent->begin, end = 0; offset < extent->end; offset = end) {
            if (stopping_)
                throw Pipeline::Closed{};
            end = std::min(offset - offset % grid + grid, extent->end);
            visit(offset, end - offset);
        }
    }
}

uint64_t Packer::digest_file(const Entry& entry, int file) {
    uint64_t digest = 0;
    each_chunk(entry, file, [&](uint64_t offset, uint64_t size) {
        read_chunk(entry, file, second_reading_.end(), offset, size);
        digest = checksum({second_reading_.end(), size}, digest + offset);
    });
    return digest;
}

void Packer::pack_chunk(const Entry& entry, int file, uint64_t offset, uint64_t size,
                        std::optional<uint64_t>& digest) {
    if (block_.size() + size > packing_.block_size + block_slack / 4 ||
        content_in_block_ >= most_content_in_block)
        flush();
    const size_t start = block_.size();
    Record record{.type = RecordType::Data, .offset = offset, .size = size};
    write_record(block_, record);
    const std::string_view content(block_.end(), size);
    read_chunk(entry, file, block_.end(), offset, size);
    block_.grow(size);
    if (digest)
        *digest = checksum(content, *digest + offset);
    if (offer_.update && !needs_.has(next_chunk_++)) {
        record.type = RecordType::Same;
        record.digest = checksum(content);
        block_.shrink(start);
        write_record(block_, record);
    }
    content_in_block_ += size;
    done_ += static_cast<int64_t>(size);
}

void Packer::add(const Record& record) {
    if (block_.size() >= packing_.block_size)
        flush();
    write_record(block_, record);
}

void Packer::flush() {
    if (block_.size() == 0)
        return;
    content_in_block_ = 0;
    Frame frame;
    frame.stored = std::exchange(block_, Buffer(packing_.block_size + block_slack));
    pipeline_.push(std::move(frame), [seed = next_seed_++, compression = choose_compression()](
                                         Frame& block, Coder& coder) {
        block = Frame::block(std::move(block.stored), seed, compression, coder);
    });
}

Compression Packer::choose_compression() {
    if (packing_.compression)
        return *packing_.compression;
    return surveying_ ? Effort::most()
                      : effort_.next(pipeline_.bottleneck(), pipeline_.output_rate());
}

} // namespace corral::broadcast
