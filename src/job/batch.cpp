#include "job/batch.h"

#include "base/error_code.h"
#include "base/text.h"
#include "base/text_file.h"
#include "job/index_set.h"
#include "job/request.h"

namespace corral {
namespace {

constexpr size_t longest_first_line = 4096;

} // namespace

std::vector<std::string> interpreter_of(std::string_view script) {
    if (std::cmp_greater(script.size(), largest_script.count()))
        fail(ErrorKind::LimitExceeded, "the script is larger than {}", largest_script);
    if (trim(script).empty())
        fail(ErrorKind::InvalidArgument, ErrorCode::EmptyScript, "the script is empty");
    require_script_text(script);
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
