#include "accounting/query.h"

#include "base/enum_names.h"
#include "base/text.h"

#include <algorithm>

namespace corral {
namespace {

template <class T, class Test>
bool empty_or_any(const std::vector<T>& wanted, Test test) {
    return wanted.empty() || std::any_of(wanted.begin(), wanted.end(), test);
}

bool names_record(const Id& id, const Searchable& record) {
    if (!record.element || id.job() != record.element->job())
        return id.covers(record.id);
    return !id.is_step() || (id.command_number() == record.element->command_number() &&
                             id.within_element(record.id.job()).covers(record.id));
}

bool has_part(std::string_view text, std::string_view part) {
    const auto lower = [](char letter) {
        return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
    };
    const auto same = [&](char a, char b) { return lower(a) == lower(b); };
    return std::search(text.begin(), text.end(), part.begin(), part.end(), same) != text.end();
}

} // namespace

bool search_finds(std::string_view search, const Id& id, std::string_view user,
                  std::string_view name) {
    return search.empty() || has_part(user, search) || has_part(name, search) ||
           to_integer<int64_t>(search) == id.job_number();
}

bool HistoryQuery::matches(const Searchable& record) const {
    return !(jobs_only && record.id.is_step()) && record.end >= since.value_or(Usec::min()) &&
           record.begin <= until.value_or(Usec::max()) &&
           empty_or_any(ids, [&](const Id& id) { return names_record(id, record); }) &&
           (slurm_job_id.empty() || slurm_job_id == record.slurm_job_id ||
            (slurm_members && slurm_job_id == record.slurm_leader)) &&
           empty_or_any(names, [&](const std::string& name) { return name == record.name; }) &&
           search_finds(search, record.id, record.user, record.name) &&
           empty_or_any(states,
                        [&](State state) {
                            return record.state.empty() || name_of(state) == record.state;
                        }) &&
           empty_or_any(users, [&](const std::string& user) {
               return user == record.user || to_integer<int64_t>(user) == record.uid;
           });
}

} // namespace corral
