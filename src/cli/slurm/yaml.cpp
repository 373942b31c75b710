#include "cli/slurm/yaml.h"

#include "base/format.h"

namespace corral::cli::slurm {
namespace {

/// JSON's scalars are YAML's too, but that YAML has no surrogate pairs.
std::string scalar(const Value& value) {
    std::string text = to_json(value);
    const auto unit = [&](size_t at) { return std::stoul(text.substr(at + 2, 4), nullptr, 16); };
    for (size_t at = text.find('\\'); at != std::string::npos; at = text.find('\\', at + 2))
        if (text[at + 1] == 'u' && unit(at) >> 10 == 0x36)
            text.replace(
                at, 12,
                format("\\U{:08x}", 0x10000 + ((unit(at) & 0x3ff) << 10 | (unit(at + 6) & 0x3ff))));
    return text;
}

} // namespace

std::string as_yaml(const Value& value, const std::string& indent) {
    std::string text;
    if (value.is<Value::Object>())
        for (const auto& [key, member] : value.object())
            text += format("\n{}{}:{}", indent, key, as_yaml(member, indent + "  "));
    if (value.is<Value::Array>())
        for (const Value& element : value.array())
            text += format("\n{}-{}", indent, as_yaml(element, indent + "  "));
    return text.empty() ? " " + scalar(value) : text;
}

} // namespace corral::cli::slurm
