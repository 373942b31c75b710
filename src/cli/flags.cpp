#include "cli/flags.h"

#include "base/text.h"
#include "cli/table.h"

#include <algorithm>

namespace corral::cli {

Flags::Flags(std::string usage, std::string summary)
    : usage_(std::move(usage)), summary_(std::move(summary)) {
    declare("-h,--help", Takes::Nothing, "", "Show this help", {});
}

void Flags::declare(const std::string& names, Takes takes, const std::string& value_name,
                    const std::string& help, Setter set) {
    Option& option = table_.emplace_back(Option{{}, '\0', takes, Use::Works, help});
    // It goes by its last name.
    for (const std::string& name : split(names, ',')) {
        if (name.starts_with("--"))
            option.names.insert(0, name.substr(2) + " ");
        else
            option.letter = name.at(1);
    }
    declared_[std::string(option.name())] = {value_name.empty() ? names : names + " " + value_name,
                                             std::move(set)};
}

void Flags::option(const std::string& names, const std::string& value_name, const std::string& help,
                   Setter set) {
    declare(names, Takes::Value, value_name, help, std::move(set));
}

void Flags::option(const std::string& names, const std::string& value_name, const std::string& help,
                   std::string& value) {
    option(names, value_name, help, [&value](const std::string& text) { value = text; });
}

void Flags::flag(const std::string& names, const std::string& help, bool& value) {
    flag(names, help, [&value](const std::string& text) { value = parse_boolean(text); });
}

void Flags::flag(const std::string& names, const std::string& help, Setter set) {
    declare(names, Takes::MaybeNumber, "", help, std::move(set));
}

void Flags::examples(const std::string& text) {
    examples_ = "\nExamples:\n  " + join(split(text, '\n'), "\n  ") + "\n";
}

void Flags::set(std::string_view name, const std::string& value) {
    Declared& flag = declared_.at(std::string(name));
    try {
        flag.set(value);
    } catch (const Error& error) {
        throw BadValue(name, error.what(), error.code());
    }
    flag.given = value;
}

std::optional<std::string> Flags::given(std::string_view name) const {
    const auto flag = declared_.find(std::string(name));
    return flag == declared_.end() ? std::nullopt : flag->second.given;
}

std::string Flags::describe(std::string_view name) const {
    const auto option = std::ranges::find(table_, name, &Option::name);
    return table_.at(static_cast<size_t>(option - table_.begin())).help;
}

std::string Flags::help() const {
    std::string text;
    for (const std::string& line : split(summary_, '\n'))
        text += filled("", line, 0, help_width());
    text += filled("Usage: ", usage_, 7, help_width()) + "\nOptions:\n";
    for (const Option& option : table_)
        text += help_entry(declared_.at(std::string(option.name())).synopsis, option.help);
    return text + examples_;
}

std::vector<std::string> Flags::parse(const std::vector<std::string>& arguments,
                                      Flagging flagging) {
    Arguments found;
    try {
        found = read_options(table_, arguments, flagging, Spelling::InFull);
    } catch (const UsageError& error) {
        fail_invalid("{} (see \"{} --help\")", error.what(), usage_.substr(0, usage_.find(" [")));
    }
    if (found.has("help")) {
        print(help());
        throw HelpShown{};
    }
    for (const Given& each : found.options)
        set(each.name, each.value);
    return std::move(found.rest);
}

std::vector<std::string> Flags::parse(const std::vector<std::string>& arguments) {
    return parse(arguments, Flagging::Anywhere);
}

std::vector<std::string> Flags::parse_until_command(const std::vector<std::string>& arguments) {
    return parse(arguments, Flagging::BeforeCommand);
}

} // namespace corral::cli
