// Turns a source into frames, on threads of its own.
#pragma once

#include "helper/broadcast/effort.h"
#include "helper/broadcast/message.h"
#include "helper/broadcast/pipeline.h"
#include "helper/broadcast/record.h"
#include "helper/broadcast/source.h"

#include <atomic>
#include <future>

namespace corral::broadcast {

struct Packing {
    /// Without one, each block gets the strongest codec that keeps up with the link.
    std::optional<Compression> compression;
    size_t block_size = 1 << 20;
};

class Packer {
public:
    /// Starts reading at once. The source must outlive this.
    Packer(const Source& source, Offer offer, Packing packing);
    ~Packer();

    /// The next frame, if it is ready. Throws if the source cannot be read.
    std::optional<Frame> take() { return pipeline_.take(); }
    int ready_fd() const { return pipeline_.ready_fd(); }
    /// After an update's SurveyEnd, no frame comes until this has been called.
    void resume(Needs needs);

    Progress progress() const { return {Bytes(done_), Bytes(total_), entries_}; }

private:
    using Inode = std::pair<dev_t, ino_t>;

    void run();
    void measure();
    void pack_pass();
    void pack_entry(const Entry& entry);
    void pack_file(const Entry& entry, Record record);
    void each_chunk(const Entry& entry, int file,
                    const std::function<void(uint64_t offset, uint64_t size)>& visit) const;
    /// Adds the chunk to the file's digest too, if there is one.
    void pack_chunk(const Entry& entry, int file, uint64_t offset, uint64_t size,
                    std::optional<uint64_t>& digest);
    uint64_t digest_file(const Entry& entry, int file);
    void add(const Record& record);
    void flush();
    Compression choose_compression();

    const Source& source_;
    const Offer offer_;
    const Packing packing_;
    std::atomic<int64_t> done_ = 0;
    std::atomic<int64_t> total_ = 0;
    std::atomic<int64_t> entries_ = 0;
    std::atomic<bool> stopping_ = false;
    std::optional<std::promise<Needs>> needs_promise_{std::in_place};
    std::future<Needs> needs_future_ = needs_promise_->get_future();
    Pipeline pipeline_;

    // The reading thread's own.
    std::vector<Inode> linked_twice_;
    std::map<Inode, std::string> first_path_;
    bool surveying_ = false;
    Needs needs_;
    int64_t next_chunk_ = 0;
    uint64_t next_seed_;
    Buffer block_;
    Buffer second_reading_{largest_chunk};
    size_t content_in_block_ = 0;
    Effort effort_;

    std::thread thread_;
};

} // namespace corral::broadcast
