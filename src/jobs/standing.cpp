#include "jobs/standing.h"

namespace corral {

bool settle(Term& term, const Fate& fate) {
    if (term.standing != Standing::Open)
        return false;
    if (term.kind == Term::Kind::After && fate.started) {
        term.standing = Standing::Met;
        term.not_before = term.delay > 0us ? *fate.started + term.delay : 0us;
    } else if (fate.completed) {
        const bool met = term.kind == Term::Kind::After || term.kind == Term::Kind::AfterAny ||
                         *fate.completed != (term.kind == Term::Kind::AfterNotOk);
        term.standing = met ? Standing::Met : Standing::Failed;
    }
    return term.standing != Standing::Open;
}

EndedJob::EndedJob(const Record& last)
    : fate{last.start ? last.start : last.end, last.state == State::Completed} {
    if (const auto& array = last.array)
        completed = IndexSet::parse(array->indices) - IndexSet::parse(array->failed) -
                    IndexSet::parse(array->unstarted);
}

bool settle(Term& term, const EndedJob& ended) {
    Fate fate = ended.fate;
    if (ended.completed && term.index)
        fate.completed = ended.completed->has(*term.index);
    else if (ended.completed && is_correlation(term) && fate.completed == false)
        term.passed = *ended.completed;
    return settle(term, fate);
}

bool is_correlation(const Term& term) {
    return term.kind == Term::Kind::AfterCorr && !term.index;
}

std::shared_ptr<TermCounts> count_terms(const Dependency& dependency) {
    if (dependency.terms.empty())
        return nullptr;
    TermCounts counts;
    int position = 0;
    for (const Term& term : dependency.terms) {
        if (term.kind == Term::Kind::Singleton)
            counts.singleton = true;
        else if (is_correlation(term))
            counts.correlated.push_back(position);
        else if (++counts.open; term.standing != Standing::Open)
            count_settled(counts, term, dependency.any);
        ++position;
    }
    return std::make_shared<TermCounts>(std::move(counts));
}

void count_settled(TermCounts& counts, const Term& term, bool any) {
    if (is_correlation(term))
        return;
    --counts.open;
    if (term.standing == Standing::Failed)
        ++counts.failed;
    else if (++counts.met == 1 || any == (term.not_before < counts.not_before))
        counts.not_before = term.not_before;
}

std::optional<DependencyStanding> counted_standing(const TermCounts& counts, bool any) {
    if (counts.open + counts.met + counts.failed == 0)
        return std::nullopt;
    if (any ? counts.met > 0 : counts.open + counts.failed == 0)
        return DependencyStanding{Standing::Met, counts.not_before};
    return DependencyStanding{(any ? counts.open == 0 : counts.failed > 0) ? Standing::Failed
                                                                           : Standing::Open};
}

} // namespace corral
