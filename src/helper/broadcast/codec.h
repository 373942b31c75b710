// Compression and checksums: the only way to lz4, zlib, zstd and xxHash.
#pragma once

#include "helper/broadcast/buffer.h"

#include <array>
#include <cstdint>
#include <optional>

struct ZSTD_CCtx_s;
struct ZSTD_DCtx_s;

namespace corral::broadcast {

/// The values are those in the stream.
enum class Codec : uint8_t { None, Lz4, Zlib, Zstd };

constexpr auto names_of(Codec) {
    return std::to_array<std::string_view>({"none", "lz4", "zlib", "zstd"});
}

struct Compression {
    Codec codec = Codec::None;
    int level = 0; ///< 0 is the codec's default.

    /// "lz4", "zstd:9"; nothing for "auto".
    static std::optional<Compression> parse(std::string_view text);
};

uint64_t checksum(std::string_view bytes, uint64_t seed = 0);

/// One thread's codec state. Every block stands alone, so no state passes between blocks.
class Coder {
public:
    /// Nothing if the block would not shrink.
    std::optional<Buffer> compress(Compression compression, std::string_view block);
    /// Throws unless it gives exactly `size` bytes.
    Buffer expand(Codec codec, std::string_view stored, size_t size);

private:
    struct Free {
        void operator()(ZSTD_CCtx_s* context) const;
        void operator()(ZSTD_DCtx_s* context) const;
    };
    std::optional<Buffer> squeeze(Compression compression, std::string_view bytes);

    std::unique_ptr<ZSTD_CCtx_s, Free> zstd_compressor_;
    std::unique_ptr<ZSTD_DCtx_s, Free> zstd_expander_;
};

} // namespace corral::broadcast
