#include "helper/mpi/pmi1_line.h"

#include "base/error.h"
#include "base/text.h"

namespace corral::pmi {

std::optional<Pmi1Line> Pmi1Line::take(std::string& buffer) {
    const size_t end = buffer.find('\n');
    if (std::min(end, buffer.size()) > longest)
        fail_invalid("sent a PMI-1 line of more than {} bytes", longest);
    if (end == std::string::npos)
        return std::nullopt;

    Pmi1Line line;
    for (std::string_view rest(buffer.data(), end); !rest.empty();) {
        // These come last, and may hold spaces.
        const bool is_text = rest.starts_with("value=") || rest.starts_with("message=");
        const auto [pair, after] = is_text ? std::pair(rest, std::string_view()) : cut(rest, ' ');
        rest = after;
        if (pair.empty())
            continue;
        const auto [key, value] = cut(pair, '=');
        if (key.empty() || key == pair || !line.fields_.emplace(key, value).second)
            fail_invalid("sent a malformed PMI-1 line: {}", std::string_view(buffer.data(), end));
    }
    buffer.erase(0, end + 1);
    return line;
}

const std::string& Pmi1Line::operator[](const std::string& key) const {
    const auto field = fields_.find(key);
    if (field == fields_.end())
        fail_invalid("sent a PMI-1 line without {}=", key);
    return field->second;
}

int Pmi1Line::number(const std::string& key) const {
    const auto number = to_integer<int>((*this)[key]);
    if (!number)
        fail_invalid("sent {}={} where PMI-1 wants a number", key, (*this)[key]);
    return *number;
}

} // namespace corral::pmi
