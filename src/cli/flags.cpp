// The only file that sees the command-line library.
#include "cli/flags.h"

#include "base/error.h"
#include "base/text.h"
#include "cli/screen.h"

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>

#include <cstdio>
#include <map>

namespace corral::cli {
namespace {

class Help : public CLI::FormatterBase {
public:
    explicit Help(std::string usage) : usage_(std::move(usage)) {}

    std::string make_help(const CLI::App* app, std::string, CLI::AppFormatMode) const override {
        std::string text;
        for (const std::string& line : split(app->get_description(), '\n'))
            text += filled("", line, 0, help_width());
        text += filled("Usage: ", usage_, 7, help_width()) + "\nOptions:\n";
        for (const CLI::Option* option : app->get_options()) {
            const bool takes_value = option->get_expected_min() > 0;
            text += help_entry(option->get_name(false, true) +
                                   (takes_value ? " " + option->get_type_name() : ""),
                               option->get_description());
        }
        return app->get_footer().empty() ? text : text + "\n" + app->get_footer() + "\n";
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

    bool takes_value(const std::string& flag) const {
        const CLI::Option* option = app.get_option_no_throw(flag);
        return option && option->get_expected_min() > 0;
    }

    /// The library would read "-I5" as two flags, so it is given "--immediate=5".
    std::vector<std::string> spell_out_values(std::vector<std::string> words) const {
        for (auto word = words.begin(); word != words.end() && *word != "--"; ++word) {
            const bool is_flag = word->size() > 1 && word->starts_with('-');
            if (!is_flag && app.get_prefix_command())
                break;
            const std::string name = word->starts_with("--") ? *word : word->substr(0, 2);
            const size_t value = word->find_first_not_of('=', name.size());
            const CLI::Option* option = is_flag ? app.get_option_no_throw(name) : nullptr;
            if (option && !takes_value(name) && value != std::string::npos &&
                std::isdigit(static_cast<unsigned char>((*word)[value])))
                *word = format("--{}={}", option->get_lnames().back(), word->substr(value));
            else if (is_flag && ends_in_need_of_value(*word) && word + 1 != words.end())
                ++word;
        }
        return words;
    }

    /// Like "--mem", "-n" and "-ln", but not "-n2".
    bool ends_in_need_of_value(const std::string& word) const {
        for (size_t at = 1; !word.starts_with("--") && at < word.size(); ++at)
            if (takes_value({'-', word[at]}))
                return at + 1 == word.size();
        return takes_value(word);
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
        const std::vector<std::string> words = parser_->spell_out_values(arguments);
        parser_->app.parse(std::vector(words.rbegin(), words.rend()));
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
