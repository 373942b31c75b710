#include "helper/broadcast/codec.h"

#include "base/enum_names.h"
#include "base/text.h"

#include <lz4.h>
#include <xxhash.h>
#include <zlib.h>
#include <zstd.h>
#ifdef CORRAL_XXH_DISPATCH
#include <xxh_x86dispatch.h>
#endif

namespace corral::broadcast {
namespace {

constexpr size_t sample_count = 8;
constexpr size_t sample_size = 4096;

/// Pieces from all over a block, which foretell at a small cost whether it will shrink.
Buffer sample_of(std::string_view block) {
    Buffer sample(sample_count * sample_size);
    for (size_t i = 0; i < sample_count; ++i)
        sample.append(block.substr(i * (block.size() / sample_count), sample_size));
    return sample;
}

} // namespace

std::optional<Compression> Compression::parse(std::string_view text) {
    const std::string lowered = lowercase(text);
    if (lowered == "auto")
        return std::nullopt;
    const auto [name, level] = cut(lowered, ':');
    const auto codec = find_enum<Codec>(name);
    if (!codec)
        fail_invalid("\"{}\" is not one of auto, none, lz4, zlib, zstd", name);
    if (name == lowered)
        return Compression{*codec};
    if (*codec != Codec::Zlib && *codec != Codec::Zstd)
        fail_invalid("{} has no levels", name);
    return Compression{*codec, parse_count(level, 1, *codec == Codec::Zlib ? 9 : 19)};
}

uint64_t checksum(std::string_view bytes, uint64_t seed) {
    return XXH3_64bits_withSeed(bytes.data(), bytes.size(), seed);
}

void Coder::Free::operator()(ZSTD_CCtx* context) const {
    ZSTD_freeCCtx(context);
}

void Coder::Free::operator()(ZSTD_DCtx* context) const {
    ZSTD_freeDCtx(context);
}

std::optional<Buffer> Coder::compress(Compression compression, std::string_view block) {
    if (compression.codec == Codec::None)
        return std::nullopt;
    const bool worth_sampling = block.size() >= 4 * sample_count * sample_size;
    if (worth_sampling && !squeeze(compression, sample_of(block).view()))
        return std::nullopt;
    return squeeze(compression, block);
}

std::optional<Buffer> Coder::squeeze(Compression compression, std::string_view bytes) {
    // Each library fails if its output does not fit, which here means a gain under 3%.
    Buffer stored(bytes.size() - bytes.size() / 32);
    size_t size = 0;
    if (compression.codec == Codec::Lz4) {
        size = static_cast<size_t>(LZ4_compress_default(bytes.data(), stored.end(),
                                                        static_cast<int>(bytes.size()),
                                                        static_cast<int>(stored.room())));
    } else if (compression.codec == Codec::Zlib) {
        uLongf length = stored.room();
        if (compress2(reinterpret_cast<Bytef*>(stored.end()), &length,
                      reinterpret_cast<const Bytef*>(bytes.data()), bytes.size(),
                      compression.level ? compression.level : Z_DEFAULT_COMPRESSION) == Z_OK)
            size = length;
    } else {
        if (!zstd_compressor_)
            zstd_compressor_.reset(ZSTD_createCCtx());
        if (!zstd_compressor_)
            throw std::bad_alloc();
        size = ZSTD_compressCCtx(zstd_compressor_.get(), stored.end(), stored.room(), bytes.data(),
                                 bytes.size(), compression.level);
        size = ZSTD_isError(size) ? 0 : size;
    }
    if (size == 0)
        return std::nullopt;
    stored.grow(size);
    return stored;
}

Buffer Coder::expand(Codec codec, std::string_view stored, size_t size) {
    Buffer block(size);
    bool exact = false;
    if (codec == Codec::Lz4) {
        exact = LZ4_decompress_safe(stored.data(), block.end(), static_cast<int>(stored.size()),
                                    static_cast<int>(size)) == static_cast<int>(size);
    } else if (codec == Codec::Zlib) {
        uLongf length = size;
        exact = uncompress(reinterpret_cast<Bytef*>(block.end()), &length,
                           reinterpret_cast<const Bytef*>(stored.data()), stored.size()) == Z_OK &&
                length == size;
    } else if (codec == Codec::Zstd) {
        if (!zstd_expander_)
            zstd_expander_.reset(ZSTD_createDCtx());
        if (!zstd_expander_)
            throw std::bad_alloc();
        exact = ZSTD_decompressDCtx(zstd_expander_.get(), block.end(), size, stored.data(),
                                    stored.size()) == size;
    }
    if (!exact)
        fail_invalid("the stream is corrupt: a block is not valid {}", name_of(codec));
    block.grow(size);
    return block;
}

} // namespace corral::broadcast
