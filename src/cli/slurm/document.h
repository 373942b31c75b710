// --json and --yaml, in the schema of Slurm's data parser v0.0.42: the frame, and its common parts.
#pragma once

#include "base/duration.h"
#include "base/fields.h"
#include "cli/options.h"
#include "cli/table.h"

namespace corral::cli::slurm {

bool asks_for_document(const Arguments& given);

/// An object whose members are named by paths, like "time.limit".
class Tree {
public:
    template <class T>
    Tree& set(std::string_view path, const T& value) {
        return put(path, to_value(value));
    }
    /// Slurm's number that may be unset: {"set", "infinite", "number"}.
    Tree& number(std::string_view path, std::optional<int64_t> value);
    /// The same, where nothing means infinite.
    Tree& limit(std::string_view path, std::optional<int64_t> value);
    /// In seconds since 1970, and 0 for nothing.
    Tree& moment(std::string_view path, std::optional<Usec> value);
    Tree& list(std::string_view path, const std::vector<std::string>& names) {
        return set(path, names);
    }

    // For what corral has no figure of. Each takes paths with blanks between.
    Tree& texts(std::string_view paths) { return fill(paths, ""); }
    Tree& zeros(std::string_view paths) { return fill(paths, 0); }
    Tree& lists(std::string_view paths) { return fill(paths, Value::Array()); }
    Tree& objects(std::string_view paths) { return fill(paths, Value::Object()); }
    Tree& unset(std::string_view paths);
    Tree& unlimited(std::string_view paths);
    Tree& zero_numbers(std::string_view paths);

    Value take() { return std::move(root_); }

private:
    Tree& put(std::string_view path, Value value);
    Tree& fill(std::string_view paths, const Value& value);

    Value root_;
};

std::optional<int64_t> whole_minutes(std::optional<Usec> span);

/// One list, which is printed as it grows, and then what Slurm says of every answer.
class Document {
public:
    /// Throws if it is asked for another version of the schema.
    Document(const Arguments& given, std::string_view list, Printer& out);

    void add(const Value& element) { add_text(text_of(element)); }
    /// The two halves of that, for elements that are sorted first.
    std::string text_of(const Value& element) const;
    void add_text(std::string_view text);
    /// `moments` names the members that say when the answer was made.
    void finish(std::string_view moments = {});

private:
    Printer& out_;
    bool is_yaml_;
    bool is_empty_ = true;
};

// The moments of the controller's answers: about jobs, and about all else.
inline constexpr const char* scheduled = "last_backfill last_update";
inline constexpr const char* updated = "last_update";

/// With an element for each of the things. Gives the exit status.
int print_document(const Arguments& given, std::string_view list, const auto& things, auto describe,
                   std::string_view moments = {}) {
    Printer out;
    Document document(given, list, out);
    for (const auto& thing : things)
        document.add(describe(thing));
    document.finish(moments);
    out.finish();
    return 0;
}

} // namespace corral::cli::slurm
