#include "job/dependency.h"

#include "base/text.h"

#include <algorithm>

namespace corral {
namespace {

constexpr size_t longest_dependency = 256 << 10;

Term parse_target(Term::Kind kind, std::string_view text) {
    const auto [name, minutes] = cut(text, '+');
    const auto id = Id::try_parse(name.ends_with("_*") ? cut(name, '_').first : name);
    // "run -d" prints a job's first step, which ends when the job does.
    if (!id || id->step_number() > 0)
        fail_invalid("\"{}\" is not a job (write it like {}:42 or {}:42_7)",
                     ellipsize(printable(text), 40), name_of(kind), name_of(kind));
    Term term{kind, id->job()};
    if (id->is_command())
        term.index = id->command_number();
    if (name.size() < text.size() && kind != Term::Kind::After)
        fail_invalid("only \"after\" takes +MINUTES, not {}", name_of(kind));
    if (name.size() < text.size())
        term.delay = 1min * parse_count(minutes, 0, 1'000'000);
    return term;
}

void parse_clause(std::string_view text, std::vector<Term>& terms) {
    const bool bare = !text.empty() && text[0] >= '0' && text[0] <= '9';
    const auto [name, targets] =
        bare ? std::pair(std::string_view("afterany"), text) : cut(text, ':');
    const auto kind = parse_enum<Term::Kind>(lowercase(name.substr(0, 40)));
    if (kind == Term::Kind::Singleton && !targets.empty())
        fail_invalid("singleton takes no job");
    if (kind == Term::Kind::Singleton)
        return terms.push_back({kind});
    for (const std::string& target : split(targets, ':'))
        terms.push_back(parse_target(kind, target));
}

} // namespace

Dependency Dependency::parse(std::string_view text) {
    if (text.size() > longest_dependency)
        fail(ErrorKind::LimitExceeded, "a dependency may take {} bytes at the most",
             longest_dependency);
    Dependency dependency;
    dependency.any = text.find('?') != std::string_view::npos;
    if (dependency.any && text.find(',') != std::string_view::npos)
        fail_invalid(
            "a dependency may have \",\" (all) or \"?\" (any) between its parts, not both");
    if (!trim(text).empty() && trim(text) != "0")
        for (const std::string& clause : split(text, dependency.any ? '?' : ','))
            parse_clause(trim(clause), dependency.terms);
    if (dependency.terms.size() > most_terms)
        fail(ErrorKind::LimitExceeded, "a job may depend on {} others at the most", most_terms);
    if (std::ranges::count(dependency.terms, Term::Kind::AfterCorr, &Term::kind) >
        most_correlations)
        fail(ErrorKind::LimitExceeded, "aftercorr may name {} jobs at the most", most_correlations);
    return dependency;
}

std::string Dependency::describe(bool standings, size_t longest) const {
    std::string text;
    for (const Term& term : terms) {
        if (standings && term.standing == Standing::Met)
            continue;
        text += text.empty() ? "" : any ? "?" : ",";
        if (text.size() >= longest)
            return text + "…";
        text += name_of(term.kind);
        text += term.job ? format(":{}", *term.job) : "";
        text += term.index ? format("_{}", *term.index) : "";
        text += term.delay > 0us ? format("+{}", term.delay / 1min) : "";
        text += standings ? format("({})", name_of(term.standing)) : "";
    }
    return text;
}

} // namespace corral
