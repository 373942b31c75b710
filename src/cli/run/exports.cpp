#include "cli/run/exports.h"

#include "base/text.h"
#include "base/variables.h"
#include "cli/options.h"

#include <algorithm>

namespace corral::cli {
namespace {

/// Split at commas, but not within a value that stands in quotes.
std::vector<std::string> export_items(std::string_view text) {
    std::vector<std::string> items;
    for (std::string rest = std::string(text) + ","; !rest.empty();) {
        size_t end = rest.find(',');
        const size_t value = rest.find_first_of("=,") + 1;
        const bool quoted = value <= end && (rest[value] == '"' || rest[value] == '\'');
        const size_t close =
            quoted ? rest.find(std::string{rest[value], ','}, value + 1) : std::string::npos;
        if (close != std::string::npos)
            end = close + 1;
        if (value > end && std::isdigit(static_cast<unsigned char>(rest[0])))
            throw BadValue("export",
                           format("\"{}\" is no variable's name (for a value with commas, write "
                                  "--export='ALL,NAME=\"a,b\"')",
                                  rest.substr(0, end)));
        items.push_back(rest.substr(0, end));
        rest.erase(0, end + 1);
    }
    return items;
}

std::string_view without_quotes(std::string_view value) {
    const bool quoted =
        value.size() > 1 && (value[0] == '"' || value[0] == '\'') && value.back() == value[0];
    return quoted ? value.substr(1, value.size() - 2) : value;
}

} // namespace

void Exports::apply(const std::vector<std::string>& own, Context& context) const {
    const std::vector<std::string> items = export_items(list);
    const auto is_all = [](const std::string& item) { return uppercase(item) == "ALL"; };
    const bool has_all = std::ranges::any_of(items, is_all);
    context.environment = has_all ? own : Variables();
    context.login_environment = !has_all && !(as_slurm && uppercase(list) == "NIL");
    for (auto item = items.begin(); item != items.end(); ++item) {
        const auto [name, value] = cut(*item, '=');
        const bool is_none = uppercase(*item) == "NONE";
        if (is_all(*item) || (is_none && (as_slurm || items.size() == 1)) ||
            (as_slurm && item->empty()))
            continue;
        if (name.empty() || is_none)
            fail_invalid("--export takes ALL, NONE, or a list like ALL,NAME,NAME=value, not \"{}\"",
                         list);
        const auto present = find_variable(own, name);
        if (present && (name == *item || present == without_quotes(value) ||
                        (as_slurm && std::any_of(item, items.end(), is_all))))
            set_variable(context.environment, name, *present);
        else if (name != *item)
            set_variable(context.environment, name, keeps_quotes ? value : without_quotes(value));
        else if (!as_slurm)
            unset_variable(context.environment, name);
    }
    // Whatever is exported, Slurm's commands pass their own variables on.
    for (const std::string& variable : own)
        if (as_slurm && !has_all && variable.starts_with("SLURM"))
            context.environment.push_back(variable);
}

} // namespace corral::cli
