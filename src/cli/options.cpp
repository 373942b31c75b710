#include "cli/options.h"

#include "base/paths.h"
#include "base/text.h"

#include <algorithm>
#include <cctype>
#include <utility>

namespace corral::cli {
namespace {

/// Takes the flags off a command line, one word at a time.
class OptionReader {
public:
    OptionReader(std::span<const Option> table, std::span<const std::string> words,
                 Spelling spelling)
        : table_(table), unread_(words), spelling_(spelling) {}

    Arguments read(Flagging flagging) {
        while (!unread_.empty() && (found_.rest.empty() || flagging == Flagging::Anywhere)) {
            const std::string_view word = take_word();
            if (word == "--")
                break;
            if (word.starts_with("--"))
                read_name(word);
            else if (word.size() > 1 && word.starts_with('-'))
                read_letters(word.substr(1));
            else
                found_.rest.emplace_back(word);
        }
        found_.rest.insert(found_.rest.end(), unread_.begin(), unread_.end());
        return std::move(found_);
    }

private:
    const std::string& take_word() { return std::exchange(unread_, unread_.subspan(1)).front(); }

    const Option& find_name(std::string_view word) const {
        const std::string_view typed = cut(word, '=').first.substr(2);
        std::vector<const Option*> fitting;
        std::string names;
        for (const Option& option : table_) {
            for (const std::string& name : words(option.names)) {
                if (name == typed)
                    return option;
                if (spelling_ == Spelling::InFull || typed.empty() || !name.starts_with(typed))
                    continue;
                fitting.push_back(&option);
                names += format(" '--{}'", name);
            }
        }
        if (fitting.empty())
            throw UsageError(format("unrecognized option '{}'", ellipsize(printable(word), 60)));
        if (fitting.front() != fitting.back())
            throw UsageError(format("option '--{}' is ambiguous; possibilities:{}", typed, names));
        return *fitting.front();
    }

    void read_name(std::string_view word) {
        const auto [name, value] = cut(word, '=');
        add(find_name(word), name == word ? std::nullopt : std::optional(value));
    }

    void read_letters(std::string_view letters) {
        while (!letters.empty()) {
            const auto option = std::ranges::find(table_, letters[0], &Option::letter);
            if (option == table_.end() || !option->letter)
                throw UsageError(format("invalid option -- '{}'", letters[0]));
            letters.remove_prefix(1);
            if (letters.empty() || option->takes == Takes::Nothing) {
                add(*option, std::nullopt);
                continue;
            }
            if (option->takes != Takes::MaybeNumber)
                return add(*option, letters);
            if (letters[0] == '=' || std::isdigit(static_cast<unsigned char>(letters[0])))
                return add(*option, letters.substr(letters[0] == '=' ? 1 : 0));
            add(*option, std::nullopt);
        }
    }

    void add(const Option& option, std::optional<std::string_view> joined) {
        if (joined && option.takes == Takes::Nothing)
            throw UsageError(format("option '--{}' doesn't allow an argument", option.name()));
        if (!joined && option.takes == Takes::Value) {
            if (unread_.empty())
                throw UsageError(format("option '--{}' requires an argument", option.name()));
            joined = take_word();
        }
        if (option.use == Use::Refused)
            fail(ErrorKind::Unsupported, "corral cannot honour --{}: {}", option.name(),
                 option.help);
        found_.options.push_back(
            {std::string(option.name()), std::string(joined.value_or("true"))});
    }

    std::span<const Option> table_;
    std::span<const std::string> unread_;
    Spelling spelling_;
    Arguments found_;
};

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
                       Flagging flagging, Spelling spelling) {
    return OptionReader(table, words, spelling).read(flagging);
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

} // namespace corral::cli
