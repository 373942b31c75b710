#include "cli/slurm/leniency.h"

#include "base/text.h"
#include "cli/run/size_flags.h"
#include "cli/slurm_syntax.h"
#include "job/dependency.h"

#include <algorithm>
#include <map>
#include <set>

namespace corral::cli::slurm {
namespace {

/// "afterok:7_[1-2]" as "afterok:7_1:7_2".
std::string spell_out_elements(std::string text) {
    for (size_t open = 0; (open = text.find("_[", open)) != std::string::npos;) {
        const size_t close = text.find(']', open);
        const size_t start = text.find_last_not_of("0123456789", open - 1) + 1;
        if (close == std::string::npos || start >= open)
            break;
        const IndexSet indices = IndexSet::parse(text.substr(open + 2, close - open - 2));
        if (std::cmp_greater(indices.size(), Dependency::most_terms))
            fail(ErrorKind::LimitExceeded, "a job may depend on {} others at the most",
                 Dependency::most_terms);
        std::vector<std::string> elements;
        indices.where([&](int index) {
            elements.push_back(format("{}_{}", text.substr(start, open - start), index));
            return false;
        });
        text.replace(start, close + 1 - start, join(elements, ":"));
    }
    return text;
}

} // namespace

std::string plain_number(std::string_view text) {
    return std::string(trim(text).substr(trim(text).starts_with('+') ? 1 : 0));
}

std::string plain_nodes(std::string_view text) {
    const std::string number = plain_number(text);
    const auto [least, most] = cut(cut(number, ',').first, '-');
    const bool one_will_do =
        to_integer<int>(trim(least)) == 1 || (least == "0" && to_integer<int>(most) > 0);
    return one_will_do ? "1" : number;
}

std::string plain_array(std::string_view text) {
    std::string bare(trim(text));
    if (bare.starts_with('[') && bare.find(']') != std::string::npos)
        bare.erase(bare.find(']'), 1).erase(0, 1);
    // The limit may follow any of the pieces.
    const auto [listed, rest] = cut(bare, '%');
    const auto [limit, more] = cut(rest, ',');
    std::vector<std::string> pieces = split(format("{},{}", listed, more), ',');
    std::erase(pieces, "");
    std::ranges::transform(pieces, pieces.begin(), plain_number);
    const std::string_view most = limit.substr(0, limit.find_last_not_of(".: ") + 1);
    return join(pieces, ",") + (most.empty() ? "" : format("%{}", most));
}

std::string plain_gres(std::string_view text) {
    std::map<std::string, std::string> by_type;
    for (const std::string& item : split(join(split(text, '='), ":"), ',')) {
        const GpuWish wish = GpuWish::parse_gres(item);
        by_type[wish.memory ? "shard" : wish.type] = item;
    }
    std::vector<std::string> items;
    items.reserve(by_type.size());
    for (const auto& [type, item] : by_type)
        items.push_back(item);
    return join(items, ",");
}

std::string plain_dependency(std::string_view text) {
    std::string spelled = spell_out_elements(lowercase(text));
    // A job without a burst buffer has no more to wait for than its end.
    for (size_t at = 0; (at = spelled.find("burstbuffer", at)) != std::string::npos;)
        spelled.replace(at, std::string_view("burstbuffer").size(), "any");
    Dependency dependency = Dependency::parse(spelled);
    std::set<std::string> seen;
    std::erase_if(dependency.terms, [&](const Term& term) {
        return !seen.insert(Dependency{{term}}.describe(false)).second;
    });
    return dependency.describe(false);
}

Usec parse_minutes(std::string_view text) {
    const Usec span =
        text == "-1" ? 0us : parse_time_limit(std::string(text) + (text.ends_with('-') ? "0" : ""));
    return text.find_first_not_of("0123456789:-") == std::string::npos
               ? std::chrono::ceil<std::chrono::minutes>(span)
               : span;
}

Bytes parse_mebibytes(std::string_view text) {
    const Bytes size = Bytes::parse(plain_number(text), mebibyte);
    return mebibyte * ((size.count() + mebibyte.count() - 1) / mebibyte.count());
}

MailTypes sort_mail_types(std::string_view text) {
    std::vector<std::string> known;
    std::vector<std::string> unknown;
    for (const std::string& name : words(join(split(uppercase(text), ','), " "))) {
        try {
            parse_mail_events(name);
            known.push_back(name);
        } catch (const Error&) {
            unknown.push_back(name);
        }
    }
    if (known.empty())
        parse_mail_events(text);
    return {std::ranges::count(known, "NONE") > 0 ? "NONE" : join(known, ","), join(unknown, ",")};
}

} // namespace corral::cli::slurm
