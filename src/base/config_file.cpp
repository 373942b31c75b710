#include "base/config_file.h"

#include "base/directory.h"
#include "base/error_place.h"
#include "base/text.h"
#include "base/text_file.h"

#include <fcntl.h>

namespace corral {
namespace {

constexpr size_t largest_file = 1 << 20;
constexpr size_t longest_line = 8189;

struct Assignment {
    std::optional<std::string> key;
    std::string value;
    std::string section;
};

/// As in systemd's files, a comment has a line of its own.
Assignment parse_line(const std::string& section, std::string_view line) {
    if (line.size() > longest_line)
        fail_invalid("the line is longer than {} bytes", longest_line);
    if (line.empty() || line.starts_with('#') || line.starts_with(';'))
        return {{}, {}, section};
    if (const size_t end = line.find(']'); line.starts_with('[') && end != std::string_view::npos)
        return {{}, {}, std::string(trim(line.substr(1, end - 1)))};
    const size_t sign = line.find_first_of("=:");
    if (sign == std::string_view::npos || line.starts_with('['))
        fail_invalid("\"{}\" is neither a [Section] nor a Key=value", ellipsize(line, 60));
    return {std::string(trim(line.substr(0, sign))), std::string(trim(line.substr(sign + 1))),
            section};
}

/// For what other formats allow.
const char* hint_for(const std::string& value) {
    if (value.starts_with('"') || value.starts_with('\''))
        return "; write the value without quotes";
    for (const std::string& word : words(value))
        if (word.starts_with('#') || word.starts_with(';'))
            return "; a comment needs a line of its own";
    return "";
}

void assign(const Assignment& line, const Setters& setters) {
    const auto setter = setters.find(*line.key);
    if (setter == setters.end()) {
        std::vector<std::string> keys;
        for (const auto& known : setters)
            keys.push_back(known.first);
        fail_invalid("[{}] has no setting {}= (it has {})", line.section, *line.key,
                     join(keys, ", "));
    }
    try {
        setter->second(line.value);
    } catch (const Error& error) {
        fail_invalid("{}=: {}{}", *line.key, error.what(), hint_for(line.value));
    }
}

void read_one(const Directory& directory, const std::string& name, const std::string& wanted,
              const Setters& setters, const NamedSetters& named) {
    const Fd file = directory.open(name, O_RDONLY | O_NONBLOCK);
    const std::string path = directory.path_of(name);
    const std::vector<std::string> lines =
        with_place(path, [&] { return text_lines(read_all(file.get(), largest_file)); });
    std::string section;
    for (int number = 1; const std::string& text : lines)
        with_place(format("{}:{}", path, number++), [&] {
            const Assignment line = parse_line(section, trim(text));
            section = line.section;
            if (line.key && section.empty())
                fail_invalid("{}= comes before any section (put [{}] above it)", *line.key, wanted);
            const auto [kind, whose] = cut(section, ' ');
            const bool is_named =
                (kind == "User" || kind == "Group" || kind == "Partition") && !whose.empty();
            if (!section.empty() && section != "Node" && section != "Energy" &&
                section != "Slurm" && !is_named)
                fail_invalid("there is no section [{}] (there are [Node], [Energy], [Slurm], "
                             "[Partition NAME], [User NAME] and [Group NAME])",
                             section);
            // A partition is there even if it has no setting.
            if (is_named && named && (line.key || kind == "Partition"))
                if (const Setters own = named(std::string(kind), std::string(trim(whose)));
                    line.key)
                    assign(line, own);
            if (line.key && section == wanted)
                assign(line, setters);
        });
}

} // namespace

void read_config(const std::string& directory, const std::string& section, const Setters& setters,
                 const NamedSetters& named) {
    if (const auto top = Directory::open_if_exists(directory); top && top->has("corral.conf"))
        read_one(*top, "corral.conf", section, setters, named);
    if (const auto drop_ins = Directory::open_if_exists(directory + "/corral.conf.d"))
        for (const std::string& name : drop_ins->list())
            if (name.ends_with(".conf") && !name.starts_with('.'))
                read_one(*drop_ins, name, section, setters, named);
}

} // namespace corral
