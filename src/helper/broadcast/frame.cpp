#include "helper/broadcast/frame.h"

#include "base/error.h"

#include <unistd.h>

namespace corral::broadcast {
namespace {

constexpr size_t checked_header_size = Frame::header_size - 4;

void put(std::string& out, uint64_t value, int size) {
    for (int i = 0; i < size; ++i)
        out += static_cast<char>(value >> (8 * i));
}

template <class Integer>
Integer get(std::string_view bytes, size_t at) {
    uint64_t value = 0;
    for (size_t i = 0; i < sizeof(Integer); ++i)
        value |= uint64_t{static_cast<uint8_t>(bytes[at + i])} << (8 * i);
    return static_cast<Integer>(value);
}

void check_signature(std::string_view seen) {
    const size_t version_at = stream_signature.size() - 1;
    if (seen.substr(0, version_at) != stream_signature.substr(0, version_at))
        fail_invalid("this is not a broadcast stream");
    if (seen != stream_signature)
        fail(ErrorKind::Unsupported,
             "the stream has format version {}, and this node reads version {} (upgrade corral)",
             int{get<uint8_t>(seen, version_at)}, int{stream_signature.back()});
}

Frame parse_header(std::string_view header) {
    if (get<uint32_t>(header, checked_header_size) !=
        static_cast<uint32_t>(checksum(header.substr(0, checked_header_size))))
        fail_invalid("the stream is corrupt: a frame's header fails its checksum");
    Frame frame{get<FrameType>(header, 0),
                get<Codec>(header, 1),
                get<uint32_t>(header, 8),
                get<uint64_t>(header, 12),
                {}};
    const size_t stored_size = get<uint32_t>(header, 4);
    if (frame.type < FrameType::Opening || frame.type > FrameType::End ||
        frame.codec > Codec::Zstd || get<uint16_t>(header, 2) != 0)
        fail(ErrorKind::Unsupported, "the stream has a frame of an unknown kind (upgrade corral)");
    if (frame.content_size > largest_block + block_slack || stored_size > frame.content_size ||
        (frame.codec == Codec::None && stored_size != frame.content_size))
        fail_invalid("the stream is corrupt: a frame has an impossible size");
    frame.stored = Buffer(stored_size);
    return frame;
}

} // namespace

Frame Frame::plain(FrameType type, Buffer content, uint64_t seed) {
    return {type, Codec::None, static_cast<uint32_t>(content.size()),
            checksum(content.view(), seed), std::move(content)};
}

Frame Frame::block(Buffer content, uint64_t seed, Compression compression, Coder& coder) {
    Frame frame = plain(FrameType::Block, std::move(content), seed);
    if (auto smaller = coder.compress(compression, frame.stored.view())) {
        frame.codec = compression.codec;
        frame.stored = std::move(*smaller);
    }
    return frame;
}

std::string Frame::header() const {
    std::string bytes;
    put(bytes, static_cast<uint8_t>(type), 1);
    put(bytes, static_cast<uint8_t>(codec), 1);
    put(bytes, 0, 2);
    put(bytes, stored.size(), 4);
    put(bytes, content_size, 4);
    put(bytes, content_checksum, 8);
    put(bytes, checksum(bytes), 4);
    return bytes;
}

Buffer Frame::open(uint64_t seed, Coder& coder) && {
    Buffer content =
        codec == Codec::None ? std::move(stored) : coder.expand(codec, stored.view(), content_size);
    if (checksum(content.view(), seed) != content_checksum)
        fail_invalid("the stream is corrupt: a block fails its checksum");
    return content;
}

bool FrameReader::fill(Buffer& buffer) {
    while (buffer.room() > 0) {
        const ssize_t count = ::read(fd_, buffer.end(), buffer.room());
        if (count < 0 && (errno == EAGAIN || errno == EINTR))
            return false;
        if (count == 0 || (count < 0 && errno == ECONNRESET))
            fail(ErrorKind::Unavailable, "the stream was cut before its end");
        buffer.grow(static_cast<size_t>(check(count, "cannot read the stream")));
        heard_ = true;
    }
    return true;
}

std::optional<Frame> FrameReader::read() {
    while (!frame_) {
        if (!fill(head_))
            return std::nullopt;
        if (std::exchange(signature_seen_, true))
            frame_ = parse_header(head_.view());
        else
            check_signature(head_.view());
        head_ = Buffer(Frame::header_size);
    }
    return fill(frame_->stored) ? std::exchange(frame_, std::nullopt) : std::nullopt;
}

} // namespace corral::broadcast
