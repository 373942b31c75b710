// Streams made by hand, with true checksums over whatever records a test chooses.
#pragma once

#include "helper/broadcast/link.h"
#include "helper/broadcast/receiver.h"
#include "helper/broadcast/record.h"

#include <sys/socket.h>

namespace corral::broadcast {

inline std::string bytes_of(const std::vector<Record>& records) {
    Buffer block(128 << 10);
    for (const Record& record : records) {
        write_record(block, record);
        if (record.type == RecordType::Data)
            block.append(record.bytes);
    }
    return std::string(block.view());
}

inline std::string bytes_of(const Frame& frame) {
    return frame.header() + std::string(frame.stored.view());
}

namespace forged {

inline Record folder(std::string_view name = "") {
    return {.type = RecordType::Folder, .name = name, .mode = 0755};
}
inline Record end() {
    return {RecordType::FolderEnd};
}
inline Record file(std::string_view name, uint64_t size = 0) {
    return {.type = RecordType::File, .name = name, .mode = 0644, .size = size};
}
inline Record chunk(std::string_view bytes, uint64_t offset = 0) {
    return {.type = RecordType::Data, .offset = offset, .size = bytes.size(), .bytes = bytes};
}
inline Record same(std::string_view bytes) {
    return {.type = RecordType::Same, .size = bytes.size(), .digest = checksum(bytes)};
}
inline Record symlink(std::string_view name, std::string_view target) {
    return {.type = RecordType::Symlink, .name = name, .bytes = target};
}
inline Record hard_link(std::string_view name, std::string_view target) {
    return {.type = RecordType::HardLink, .name = name, .bytes = target};
}

/// The signature with the opening, then each frame. An update sends the blocks twice.
inline std::vector<std::string> frames(const std::vector<std::string>& blocks, Offer offer,
                                       Codec codec = Codec::None) {
    Opening opening;
    opening.offer = std::move(offer);
    std::vector<std::string> frames{std::string(stream_signature) + bytes_of(opening.seal())};
    Coder coder;
    uint64_t seed = 0;
    for (const FrameType last : {FrameType::SurveyEnd, FrameType::End}) {
        if (last == FrameType::SurveyEnd && !opening.offer.update)
            continue;
        for (const std::string& block : blocks)
            frames.push_back(bytes_of(Frame::block(Buffer(block), seed++, {codec}, coder)));
        frames.push_back(bytes_of(Frame::plain(last, {}, seed++)));
    }
    return frames;
}

inline Offer tree_offer(bool update = false) {
    return {.tree = true, .preserve = true, .update = update, .lineage = {}};
}

/// Runs a real receiver, with force, on a stream that is small enough for a socket's buffer.
inline Report feed(std::string_view stream, const std::string& destination) {
    const auto [ours, theirs] = make_stream_pair();
    ::send(ours.get(), stream.data(), stream.size(), MSG_DONTWAIT);
    shutdown(ours.get(), SHUT_WR);
    Placement placement{destination};
    placement.options.force = true;
    return receive(theirs.get(), placement).outcome;
}

} // namespace forged
} // namespace corral::broadcast
