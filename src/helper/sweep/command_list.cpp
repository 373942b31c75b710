#include "helper/sweep/command_list.h"

#include "base/error_place.h"
#include "base/text.h"
#include "protocol/sweep.h"

namespace corral::sweep {

CommandList::CommandList(std::string file) : file_(std::move(file)), lines_(longest_command) {}

std::optional<std::string> CommandList::next() {
    return with_place(file_, [this] {
        std::optional<std::string> line = lines_.next();
        while (line && (trim(*line).empty() || trim(*line).starts_with('#')))
            line = lines_.next();
        // Each half would run as a command of its own.
        if (line && (line->size() - (line->find_last_not_of('\\') + 1)) % 2 == 1)
            fail_invalid("line {} ends in a backslash (a command cannot go on in the next line)",
                         lines_.number());
        return line;
    });
}

} // namespace corral::sweep
