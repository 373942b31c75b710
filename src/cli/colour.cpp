#include "cli/colour.h"

#include "base/format.h"
#include "base/paths.h"
#include "base/text.h"

#include <unistd.h>

#include <algorithm>

namespace corral::cli {

std::string coloured(std::string_view state) {
    static const bool wanted = isatty(STDOUT_FILENO) == 1 &&
                               environment_or("NO_COLOR", "").empty() &&
                               environment_or("TERM", "dumb") != "dumb";
    constexpr int red = 31;
    constexpr int green = 32;
    constexpr int yellow = 33;
    constexpr std::pair<int, std::string_view> palette[] = {
        {green, "running completed ok"},
        {yellow, "pending suspended completing cancelled requeued warning"},
        {red, "failed timeout out-of-memory lost failure"}};
    for (const auto& [colour, states] : palette)
        if (wanted && std::ranges::count(words(states), state) > 0)
            return format("\x1b[{}m{}\x1b[0m", colour, state);
    return std::string(state);
}

} // namespace corral::cli
