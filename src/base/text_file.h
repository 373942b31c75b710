// Reads the text files that users write. They are UTF-8, and no other encoding is guessed at.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

namespace corral {

/// Cuts a file into lines as it arrives. A byte order mark and CRLF are dropped.
class LineReader {
public:
    explicit LineReader(size_t longest_line = std::string::npos - 1) : longest_(longest_line) {}

    /// Empty data ends the file.
    void add(std::string_view data);
    /// Nothing until more is added. Throws, naming the line, if it is too long or is not text.
    std::optional<std::string> next();
    /// Of the line that next() gave last.
    int64_t number() const { return number_; }
    bool ended() const { return ended_; }

private:
    size_t longest_;
    std::string buffer_;
    size_t at_ = 0;
    int64_t number_ = 0;
    bool ended_ = false;
};

/// The same for a whole file.
std::vector<std::string> text_lines(std::string_view content);

/// The bytes of a file that a user has named; "-" is stdin.
std::string read_named_file(const std::string& path, size_t limit);

/// For a file that is executed. There a byte order mark or CRLF changes what runs, so it throws for
/// those too. After the first line, which bytes make text is the interpreter's business.
void require_script_text(std::string_view script);
/// The same for the beginning of what may be a binary. It throws only if that is sure not to run.
void require_runnable_head(std::string_view head);

} // namespace corral
