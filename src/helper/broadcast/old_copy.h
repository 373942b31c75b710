// What an update can take from the copy that is already at the destination.
#pragma once

#include "helper/broadcast/record.h"
#include "helper/broadcast/stage.h"

namespace corral::broadcast {

/// The file that the destination has under the name of one in the stream.
class OldFile {
public:
    OldFile(int folder, const std::string& name);

    /// The chunk that a Same record describes, if this file has it. Valid until the next read.
    std::optional<std::string_view> find(const Record& same);
    /// Whether a second name for this file would do for the new one, should the content agree.
    bool could_stand_for(uint64_t size, mode_t mode, const std::optional<timespec>& modified) const;
    bool is_hole(uint64_t begin, uint64_t end) const;
    /// Gives all that lies before `end` and is no hole. False if it cannot be read.
    bool read_up_to(uint64_t end, const std::function<void(uint64_t, std::string_view)>& take);
    bool link_as(int folder, const std::string& name) const;

private:
    std::optional<std::string_view> read(uint64_t offset, uint64_t size);

    Fd file_;
    struct stat status_ {};
    Buffer chunk_;
};

/// An update's first pass: finds the chunks that the old copy lacks. It writes nothing.
class Surveyor {
public:
    explicit Surveyor(const Stage& stage) : stage_(stage) {}

    void apply(const Record& record);
    const Needs& needs() const { return needs_; }

private:
    const Stage& stage_;
    std::vector<Fd> folders_;
    std::optional<OldFile> file_;
    int64_t next_chunk_ = 0;
    Needs needs_;
};

} // namespace corral::broadcast
