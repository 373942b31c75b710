#include "cli/slurm/document.h"

#include "base/text.h"
#include "cli/slurm/commands.h"
#include "cli/slurm/figures.h"
#include "cli/slurm/yaml.h"
#include "job/slurm_words.h"

#include <unistd.h>

namespace corral::cli::slurm {
namespace {

constexpr const char* schema_version = "v0.0.42";

Value number_of(std::optional<int64_t> value, bool infinite) {
    return Value::Object{
        {"set", value.has_value()}, {"infinite", infinite}, {"number", value.value_or(0)}};
}

void put_at(Value& object, std::string_view path, Value value) {
    const auto [key, rest] = cut(path, '.');
    if (!rest.empty()) {
        Value inner = object.is_null() ? Value() : object.take(key);
        put_at(inner, rest, std::move(value));
        value = std::move(inner);
    }
    object.set(key, std::move(value));
}

Value describe_answer() {
    const std::vector<std::string> version = split(slurm_version, '.');
    const Owner& caller = owner(getuid());
    return Tree()
        .texts("plugin.type plugin.name")
        .set("plugin.data_parser", format("data_parser/{}", schema_version))
        .set("plugin.accounting_storage", "accounting_storage/slurmdbd")
        .texts("client.source")
        .set("client.user", caller.name)
        .set("client.group", caller.group)
        .list("command", words(submit_line()))
        .set("slurm.version.major", version.at(0))
        .set("slurm.version.micro", version.at(2))
        .set("slurm.version.minor", version.at(1))
        .set("slurm.release", slurm_version)
        .set("slurm.cluster", cluster_name)
        .take();
}

} // namespace

bool asks_for_document(const Arguments& given) {
    return given.has("json") || given.has("yaml");
}

Tree& Tree::put(std::string_view path, Value value) {
    put_at(root_, path, std::move(value));
    return *this;
}

Tree& Tree::fill(std::string_view paths, const Value& value) {
    for (const std::string& path : words(paths))
        put(path, value);
    return *this;
}

Tree& Tree::number(std::string_view path, std::optional<int64_t> value) {
    return put(path, number_of(value, false));
}

Tree& Tree::limit(std::string_view path, std::optional<int64_t> value) {
    return put(path, number_of(value, !value));
}

Tree& Tree::moment(std::string_view path, std::optional<Usec> value) {
    return number(path, value.value_or(0us) / 1s);
}

Tree& Tree::unset(std::string_view paths) {
    return fill(paths, number_of({}, false));
}

Tree& Tree::unlimited(std::string_view paths) {
    return fill(paths, number_of({}, true));
}

Tree& Tree::zero_numbers(std::string_view paths) {
    return fill(paths, number_of(0, false));
}

std::optional<int64_t> whole_minutes(std::optional<Usec> span) {
    return span ? std::optional(std::chrono::ceil<std::chrono::minutes>(*span).count())
                : std::nullopt;
}

Document::Document(const Arguments& given, std::string_view list, Printer& out)
    : out_(out), is_yaml_(!given.has("json")) {
    const std::string asked = given.last(is_yaml_ ? "yaml" : "json").value();
    if (asked != "true" && asked != "latest" && !cut(asked, '+').first.ends_with(schema_version))
        fail_invalid("the only data parser here is {}, not {}", schema_version, asked);
    out_.add(is_yaml_ ? format("---\n{}:", list) : format("{{\n  \"{}\": [", list));
}

std::string Document::text_of(const Value& element) const {
    return is_yaml_ ? "\n  -" + as_yaml(element, "    ")
                    : "\n    " + join(split(to_json(element, JsonStyle::Indented), '\n'), "\n    ");
}

void Document::add_text(std::string_view text) {
    out_.add(std::exchange(is_empty_, false) || is_yaml_ ? "" : ",");
    out_.add(text);
}

void Document::finish(std::string_view moments) {
    Tree tree;
    for (const std::string& name : words(moments))
        tree.moment(name, wall_now());
    const Value rest = tree.set("meta", describe_answer()).lists("errors warnings").take();
    out_.add(is_yaml_ ? (is_empty_ ? " []" : "") + as_yaml(rest, "") + "\n...\n"
                      : "\n  ]," + to_json(rest, JsonStyle::Indented).substr(1) + "\n");
}

} // namespace corral::cli::slurm
