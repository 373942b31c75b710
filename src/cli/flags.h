// Declares the flags of one of corral's commands, each with what it sets.
#pragma once

#include "cli/options.h"

#include <functional>
#include <map>

namespace corral::cli {

/// Thrown once --help has been printed.
struct HelpShown {};

class Flags {
public:
    using Setter = std::function<void(const std::string&)>;

    /// `usage` is like "corral cancel [OPTIONS] ID...".
    Flags(std::string usage, std::string summary);

    /// `names` is like "-n,--ntasks". An error from a setter is reported with the flag's name.
    void option(const std::string& names, const std::string& value_name, const std::string& help,
                Setter set);
    void option(const std::string& names, const std::string& value_name, const std::string& help,
                std::string& value);
    void flag(const std::string& names, const std::string& help, bool& value);
    /// A flag that may be given a value, but only as --name=VALUE or -n5. Without one, it gets
    /// "true".
    void flag(const std::string& names, const std::string& help, Setter set);
    void examples(const std::string& text);

    // These take a flag's long name, without the dashes.
    /// As if it had been typed with that value.
    void set(std::string_view name, const std::string& value);
    /// The last value that it was given.
    std::optional<std::string> given(std::string_view name) const;
    std::string describe(std::string_view name) const;

    /// Gives the arguments that are not flags, untouched.
    std::vector<std::string> parse(const std::vector<std::string>& arguments);
    /// The same, but flags end at the first other argument: the rest is someone's command line.
    std::vector<std::string> parse_until_command(const std::vector<std::string>& arguments);

private:
    struct Declared {
        std::string synopsis; ///< Like "-n,--ntasks N".
        Setter set;
        std::optional<std::string> given = {};
    };

    void declare(const std::string& names, Takes takes, const std::string& value_name,
                 const std::string& help, Setter set);
    std::vector<std::string> parse(const std::vector<std::string>& arguments, Flagging flagging);
    std::string help() const;

    std::string usage_;
    std::string summary_;
    std::string examples_;
    std::vector<Option> table_;
    std::map<std::string, Declared> declared_; ///< By the name that each goes by.
};

} // namespace corral::cli
