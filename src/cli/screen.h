// How wide the terminal is, and how wide text is on it. All text here is printable UTF-8.
#pragma once

#include <optional>
#include <string>

namespace corral::cli {

/// Nothing unless stdout is a terminal. COLUMNS overrides what that says.
std::optional<size_t> screen_width();

/// The columns that it takes, as the C library counts them.
size_t display_width(std::string_view text);
/// As much of its beginning as fits.
std::string_view first_columns(std::string_view text, size_t width);
/// The same, but it ends in "…" if it was longer.
std::string cut_to(std::string_view text, size_t width);

/// `head`, and then the text in lines of that width, each after the first indented. Lines break at
/// blanks where they can. It ends with a newline.
std::string filled(std::string head, std::string_view text, size_t indent, size_t width);

/// The width for help, which is hard to read in very long lines.
size_t help_width();
/// A flag and what it does, in two columns.
std::string help_entry(const std::string& flag, std::string_view text);

} // namespace corral::cli
