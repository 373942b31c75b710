#include "cli/slurm/options.h"

#include "base/paths.h"
#include "base/text.h"

#include <getopt.h>

#include <algorithm>
#include <deque>

namespace corral::cli::slurm {
namespace {

/// getopt_long() gives this plus the row for a long name, and the letter itself for a short one.
constexpr int first_row = 256;

/// The table as getopt_long() wants it.
struct Spellings {
    Spellings(std::span<const Option> table, Flagging flagging)
        : letters(flagging == Flagging::Anywhere ? "-:" : "+:") {
        for (int row = first_row; const Option& each : table) {
            const auto colons = static_cast<int>(each.takes);
            if (each.letter)
                letters += each.letter + std::string(static_cast<size_t>(colons), ':');
            for (const std::string& name : words(each.names))
                rows.push_back({names.emplace_back(name).c_str(), colons, nullptr, row});
            ++row;
        }
        rows.push_back({});
    }

    std::string letters;
    std::deque<std::string> names;
    std::vector<option> rows;
};

const Option* option_for(std::span<const Option> table, int code) {
    if (code >= first_row)
        return &table[static_cast<size_t>(code - first_row)];
    const auto found = std::ranges::find(table, code, &Option::letter);
    return code == 0 || found == table.end() ? nullptr : &*found;
}

std::string describe_unknown(const Spellings& spellings, std::string_view word) {
    const std::string_view typed = cut(word, '=').first;
    std::string fitting;
    for (const std::string& name : spellings.names)
        if (typed.size() > 2 && name.starts_with(typed.substr(2)))
            fitting += format(" '--{}'", name);
    return fitting.empty() ? format("unrecognized option '{}'", ellipsize(printable(word), 60))
                           : format("option '{}' is ambiguous; possibilities:{}", typed, fitting);
}

/// For the codes by which getopt_long() reports a mistake.
std::string describe_mistake(std::span<const Option> table, const Spellings& spellings, int code,
                             std::string_view word) {
    if (const Option* known = option_for(table, optopt))
        return format("option '--{}' {} an argument", known->name(),
                      code == ':' ? "requires" : "doesn't allow");
    return optopt != 0 ? format("invalid option -- '{}'", static_cast<char>(optopt))
                       : describe_unknown(spellings, word);
}

} // namespace

std::optional<std::string> Arguments::last(std::string_view name) const {
    const auto found = std::find_if(options.rbegin(), options.rend(),
                                    [&](const Given& each) { return each.name == name; });
    return found == options.rend() ? std::nullopt : std::optional(found->value);
}

std::vector<std::string> Arguments::list(std::string_view name) const {
    std::vector<std::string> items;
    for (const Given& each : options)
        for (const std::string& item :
             each.name == name ? split(each.value, ',') : std::vector<std::string>())
            if (!trim(item).empty())
                items.emplace_back(trim(item));
    return items;
}

Arguments read_options(std::span<const Option> table, const std::vector<std::string>& words,
                       Flagging flagging) {
    const Spellings spellings(table, flagging);
    std::vector<char*> argv = to_argv(words);
    argv.insert(argv.begin(), program_invocation_short_name);
    const auto argc = static_cast<int>(argv.size() - 1);
    Arguments found;
    optind = opterr = 0;
    for (int code = 0; (code = getopt_long(argc, argv.data(), spellings.letters.c_str(),
                                           spellings.rows.data(), nullptr)) != -1;) {
        if (code == '?' || code == ':')
            throw UsageError(
                describe_mistake(table, spellings, code, argv[static_cast<size_t>(optind - 1)]));
        const Option* known = option_for(table, code);
        if (known && known->use == Use::Refused)
            fail(ErrorKind::Unsupported, "corral cannot honour --{}: {}", known->name(),
                 known->help);
        if (known)
            found.options.push_back({std::string(known->name()), optarg ? optarg : "true"});
        else
            found.rest.emplace_back(optarg);
    }
    found.rest.insert(found.rest.end(), argv.begin() + optind, argv.end() - 1);
    return found;
}

std::vector<Given> options_of_environment(std::span<const Option> table, const Arguments& given) {
    std::vector<Given> found;
    for (const Option& each : table) {
        const std::string value =
            each.variable.empty() ? "" : environment_or(each.variable.c_str(), "");
        const bool is_switch = each.takes == Takes::Nothing;
        if (value.empty() || given.has(each.name()) ||
            (is_switch && (value == "0" || lowercase(value) == "no")))
            continue;
        found.push_back({std::string(each.name()), is_switch ? "true" : value, each.variable});
    }
    return found;
}

} // namespace corral::cli::slurm
