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

bool settle(Term& term, const Record& ended) {
    Fate fate{ended.start ? ended.start : ended.end, ended.state == State::Completed};
    if (!ended.array || (!term.index && term.kind != Term::Kind::AfterCorr))
        return settle(term, fate);
    Array array;
    array.indices = IndexSet::parse(ended.array->indices);
    array.failed = IndexSet::parse(ended.array->failed);
    array.unstarted = IndexSet::parse(ended.array->unstarted);
    if (term.index)
        fate.completed = array.has_completed(*term.index);
    else if (term.standing == Standing::Open && !*fate.completed)
        term.passed = array.indices.where([&](int index) { return array.has_completed(index); });
    return settle(term, fate);
}

} // namespace corral
