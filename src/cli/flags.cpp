// The only file that sees the command-line library.
#include "cli/flags.h"

#include "base/error.h"
#include "base/text.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <cstdio>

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

CLI::callback_t calling(const std::string& names, Flags::Setter set) {
    return [name = split(names, ',').back(), run = std::move(set)](const CLI::results_t& values) {
        try {
            for (const std::string& value : values)
                run(value);
        } catch (const Error& error) {
            fail_invalid("{}: {}", name, error.what());
        }
        return true;
    };
}

} // namespace

struct Flags::Parser {
    [[noreturn]] void reject(const std::string& problem) const {
        fail_invalid("{} (see \"{} --help\")", problem, command);
    }

    CLI::App app;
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
    parser_->app.add_option(names, calling(names, std::move(set)), help)
        ->type_name(value_name)
        ->take_all();
}

void Flags::option(const std::string& names, const std::string& value_name, const std::string& help,
                   std::string& value) {
    option(names, value_name, help, [&value](const std::string& text) { value = text; });
}

void Flags::flag(const std::string& names, const std::string& help, bool& value) {
    flag(names, help, [&value](const std::string& text) { value = parse_boolean(text); });
}

void Flags::flag(const std::string& names, const std::string& help, Setter set) {
    parser_->app.add_option(names, calling(names, std::move(set)), help)->expected(0)->take_all();
}

void Flags::examples(const std::string& text) {
    parser_->app.footer("Examples:\n  " + join(split(text, '\n'), "\n  "));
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
