#include "job/batch.h"

#include "base/error_code.h"
#include "base/text.h"
#include "job/index_set.h"
#include "job/request.h"

namespace corral {
namespace {

constexpr size_t longest_first_line = 4096;

void require_unix_text(std::string_view script) {
    if (script.starts_with("\xEF\xBB\xBF"))
        fail(ErrorKind::InvalidArgument, ErrorCode::NoInterpreter,
             "the script starts with a byte order mark (save it as UTF-8 without one)");
    if (script.starts_with("\xFF\xFE") || script.starts_with("\xFE\xFF"))
        fail_invalid("the script is UTF-16 (save it as UTF-8)");
    if (script.find('\0') != std::string_view::npos)
        fail(ErrorKind::InvalidArgument, ErrorCode::NulByte,
             "the script holds a NUL byte (is it a program, or UTF-16? Use --wrap to run "
             "a program)");
    if (script.find("\r\n") != std::string_view::npos)
        fail(ErrorKind::InvalidArgument, ErrorCode::DosLineEnds,
             "the script has Windows line ends, \\r\\n (convert it with dos2unix)");
    if (cut(script, '\n').first.find('\r') != std::string_view::npos)
        fail_invalid("the script's lines end in carriage returns (convert it with mac2unix)");
}

} // namespace

std::vector<std::string> interpreter_of(std::string_view script) {
    if (std::cmp_greater(script.size(), largest_script.count()))
        fail(ErrorKind::LimitExceeded, "the script is larger than {}", largest_script);
    if (trim(script).empty())
        fail(ErrorKind::InvalidArgument, ErrorCode::EmptyScript, "the script is empty");
    require_unix_text(script);
    const std::string_view first = cut(script, '\n').first;
    const std::string_view line = first.starts_with("#!") ? trim(first.substr(2)) : "";
    if (line.empty() || line.size() > longest_first_line)
        fail(ErrorKind::InvalidArgument, ErrorCode::NoInterpreter,
             "the script's first line must name its interpreter, like #!/bin/bash");
    const size_t gap = line.find_first_of(" \t");
    std::vector<std::string> words{std::string(line.substr(0, gap))};
    if (gap != std::string_view::npos)
        words.emplace_back(trim(line.substr(gap)));
    return words;
}

void validate(const Batch& batch) {
    interpreter_of(batch.script);
    if (!batch.array.empty())
        ArraySpec::parse(batch.array);
    require_text("the token", batch.token, 64);
}

} // namespace corral
