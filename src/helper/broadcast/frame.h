// The stream's outer layer: a signature, then checksummed frames. See
// docs/internals/broadcast-stream.md.
#pragma once

#include "helper/broadcast/codec.h"

#include <string>

namespace corral::broadcast {

/// The last byte is the format's version.
inline constexpr std::string_view stream_signature = "CORRALB\x01";

inline constexpr size_t smallest_block = 4 << 10;
inline constexpr size_t largest_block = 64 << 20;
/// By how much a block's last record may overrun the block size.
inline constexpr size_t block_slack = 128 << 10;

enum class FrameType : uint8_t { Opening = 1, Ping, Block, SurveyEnd, End };

struct Frame {
    static constexpr size_t header_size = 24;

    /// `seed` ties the checksum to one place in one stream.
    static Frame plain(FrameType type, Buffer content = {}, uint64_t seed = 0);
    static Frame block(Buffer content, uint64_t seed, Compression compression, Coder& coder);

    std::string header() const;
    /// Gives the frame's content, and throws unless it is what the origin sent.
    Buffer open(uint64_t seed, Coder& coder) &&;

    FrameType type = FrameType::Ping;
    Codec codec = Codec::None;
    uint32_t content_size = 0;
    uint64_t content_checksum = 0;
    Buffer stored;
};

/// Takes frames off a non-blocking descriptor. It checks headers, and leaves content to open().
class FrameReader {
public:
    explicit FrameReader(int fd) : fd_(fd), head_(stream_signature.size()) {}

    /// The next frame, if all of it is there yet. Throws if the stream is cut or corrupt.
    std::optional<Frame> read();
    /// Whether any byte has come since this was last asked.
    bool heard() { return std::exchange(heard_, false); }

private:
    bool fill(Buffer& buffer);

    int fd_;
    bool heard_ = false;
    bool signature_seen_ = false;
    Buffer head_;
    std::optional<Frame> frame_;
};

} // namespace corral::broadcast
