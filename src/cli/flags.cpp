// The only file that sees the command-line library.
#include "cli/flags.h"

#include "base/error.h"
#include "base/text.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <cstdio>
#include <map>

namespace corral::cli {
namespace {

class Help : public CLI::Formatter {
public:
    explicit Help(std::string usage) : usage_(std::move(usage)) { column_width(32); }

    std::string make_usage(const CLI::App*, std::string) const override {
        return "Usage: " + usage_ + "\n";
    }

private:
    std::string usage_;
};

} // namespace

struct Flags::Parser {
    [[noreturn]] void reject(const std::string& problem) const {
        fail_invalid("{} (see \"{} --help\")", problem, command);
    }

    struct Known {
        Setter set;
        CLI::Option* option = nullptr;
        std::optional<std::string> given = {};
    };

    void set(const std::string& name, const std::string& value) {
        Known& flag = known.at(name);
        try {
            flag.set(value);
        } catch (const Error& error) {
            fail_invalid("--{}: {}", name, error.what());
        }
        flag.given = value;
    }

    CLI::Option* add(const std::string& names, const std::string& help, Setter setter) {
        const std::string name = names.substr(names.rfind("--") + 2);
        const auto set_each = [this, name](const CLI::results_t& values) {
            for (const std::string& value : values)
                set(name, value);
            return true;
        };
        known[name] = {std::move(setter), app.add_option(names, set_each, help)};
        return known[name].option;
    }

    CLI::App app;
    std::map<std::string, Known> known;
    std::string command;
};

Flags::Flags(const std::string& usage, const std::string& summary)
    : parser_(std::make_unique<Parser>()) {
    parser_->command = usage.substr(0, usage.find(" ["));
    parser_->app.description(summary)->allow_extras()->formatter(std::make_shared<Help>(usage));
    parser_->app.set_help_flag("-h,--help", "Show this help");
}

Flags::~Flags() = default;

void Flags::option(const std::string& names, const std::string& value_name, const std::string& help,
                   Setter set) {
    parser_->add(names, help, std::move(set))->type_name(value_name)->take_all();
}

void Flags::option(const std::string& names, const std::string& value_name, const std::string& help,
                   std::string& value) {
    option(names, value_name, help, [&value](const std::string& text) { value = text; });
}

void Flags::flag(const std::string& names, const std::string& help, bool& value) {
    flag(names, help, [&value](const std::string& text) { value = parse_boolean(text); });
}

void Flags::flag(const std::string& names, const std::string& help, Setter set) {
    parser_->add(names, help, std::move(set))->expected(0)->take_all();
}

void Flags::examples(const std::string& text) {
    parser_->app.footer("Examples:\n  " + join(split(text, '\n'), "\n  "));
}

void Flags::set(std::string_view name, const std::string& value) {
    parser_->set(std::string(name), value);
}

std::optional<std::string> Flags::given(std::string_view name) const {
    const auto flag = parser_->known.find(std::string(name));
    return flag == parser_->known.end() ? std::nullopt : flag->second.given;
}

std::string Flags::describe(std::string_view name) const {
    return parser_->known.at(std::string(name)).option->get_description();
}

std::vector<std::string> Flags::parse(const std::vector<std::string>& arguments) {
    try {
        parser_->app.parse(std::vector(arguments.rbegin(), arguments.rend()));
    } catch (const CLI::CallForHelp&) {
        std::fputs(parser_->app.help().c_str(), stdout);
        throw HelpShown{};
    } catch (const CLI::ParseError& error) {
        parser_->reject(error.what());
    }
    // The library's own positionals would take "[a,b]" apart, so they are collected as extras.
    std::vector<std::string> rest = parser_->app.remaining();
    for (auto word = rest.begin(); word != rest.end(); ++word) {
        if (*word == "--") {
            rest.erase(word);
            break;
        }
        if (word->size() > 1 && word->starts_with('-'))
            parser_->reject("unknown flag " + *word);
        if (parser_->app.get_prefix_command())
            break;
    }
    return rest;
}

std::vector<std::string> Flags::parse_until_command(const std::vector<std::string>& arguments) {
    parser_->app.prefix_command();
    return parse(arguments);
}

} // namespace corral::cli
