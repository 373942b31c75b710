// Bytes on their way through a transfer. Unlike a string, it never fills what it allocates.
#pragma once

#include <cstring>
#include <memory>
#include <string_view>
#include <utility>

namespace corral::broadcast {

class Buffer {
public:
    Buffer() = default;
    /// Empty, with room for this much. It never grows beyond that.
    explicit Buffer(size_t capacity) : bytes_(new char[capacity]), capacity_(capacity) {}
    explicit Buffer(std::string_view content) : Buffer(content.size()) { append(content); }

    size_t size() const { return size_; }
    size_t room() const { return capacity_ - size_; }
    std::string_view view() const { return {bytes_.get(), size_}; }

    /// Where the next bytes go. Call grow() once they are there.
    char* end() { return bytes_.get() + size_; }
    void grow(size_t count) {
        if (count > room())
            std::abort();
        size_ += count;
    }
    void shrink(size_t size) { size_ = std::min(size, size_); }

    void append(std::string_view bytes) {
        char* target = end();
        grow(bytes.size());
        bytes.copy(target, bytes.size());
    }

private:
    std::unique_ptr<char[]> bytes_;
    size_t capacity_ = 0;
    size_t size_ = 0;
};

} // namespace corral::broadcast
