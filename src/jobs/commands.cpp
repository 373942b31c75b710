#include "jobs/commands.h"

#include <algorithm>

namespace corral::jobs {
namespace {

/// So many waiting elements that are named each get an entry, and so a row in listings and a record
/// of their own. More stay ranges in their array.
constexpr int64_t most_named_apart = 32;
/// An update has no such way.
constexpr int64_t most_updated_apart = 10'000;

[[noreturn]] void fail_absent(const Target& target) {
    fail(ErrorKind::NotFound, ErrorCode::NoSuchJob, "{} is not running (see \"corral list\")",
         target.title());
}

} // namespace

void Commands::add(Control control) {
    Dependency dependency = Dependency::parse(control.changes.dependency.value_or(""));
    under_way_.push_front({{std::move(control), std::move(dependency)}});
}

std::set<uid_t> Commands::busy_users() const {
    std::set<uid_t> users;
    for (const Task& task : under_way_)
        users.insert(task.users.begin(), task.users.end());
    return users;
}

void Commands::work() {
    queue_.spend(Queue::effort_of_job);
    Task& task = under_way_.front();
    Control& control = task.order.control;
    if (task.next < control.targets.size()) {
        const Target& target = control.targets[task.next];
        bool finished = true;
        try {
            finished = task.walk ? go_on(task, target) : begin(task, target);
        } catch (const Error& error) {
            task.order.refuse(target, error);
        }
        if (finished) {
            task.walk.reset();
            ++task.next;
        }
    } else if (task.next_revival < control.revivals.size()) {
        revive_one(task);
    }
    if (task.next < control.targets.size() || task.next_revival < control.revivals.size())
        return under_way_.splice(under_way_.end(), under_way_, under_way_.begin());
    if (task.needs_disk)
        lives_.reply_when_saved(std::move(control.answer));
    else
        lives_.emit(Reply{std::move(control.answer)});
    under_way_.pop_front();
}

/// An array gets its first element in the same go, or it would be closed again.
void Commands::revive_one(Task& task) {
    const Control& control = task.order.control;
    const Revival& revival = control.revivals[task.next_revival];
    task.needs_disk = true;
    try {
        if (task.next_element == 0)
            deeds_.revive(control, revival);
        if (task.next_element < revival.elements.size())
            deeds_.revive_element(control, revival.elements[task.next_element++]);
    } catch (const Error& error) {
        task.order.refuse(revival.target, error);
        task.next_element = revival.elements.size();
    }
    if (task.next_element < revival.elements.size())
        return;
    task.next_element = 0;
    ++task.next_revival;
}

bool Commands::begin(Task& task, const Target& target) {
    const Verb verb = task.order.control.verb;
    const Id id = queue_.resolve(target.id);
    const Entry* entry = queue_.find(id.job());
    if (entry && entry->stage() == life::Stage::Arriving)
        entry = nullptr;
    const bool is_whole = !id.is_step() || id.is_leader();
    if (entry && verb != Verb::Signal && verb != Verb::Suspend && verb != Verb::Resume) {
        task.users.insert(entry->uid);
        task.needs_disk = task.needs_disk || (entry->stored() && (is_whole || entry->array));
    }
    if (entry && entry->array && is_whole)
        return begin_array(task, *entry, target.elements);
    if (target.elements || (entry && entry->array && id.step_number() > 0))
        fail_absent(target);
    if (entry && entry->array) {
        if (!entry->array->waiting.has(id.command_number()))
            fail_absent(target);
        IndexSet one;
        one.insert(id.command_number());
        return begin_array(task, *entry, std::move(one));
    }
    if (!deeds_.do_to(task.order, entry, id, &target))
        Deeds::fail_unfit(task.order, target, entry);
    return true;
}

bool Commands::begin_array(Task& task, const Entry& array, std::optional<IndexSet> elements) {
    const Verb verb = task.order.control.verb;
    Deeds::require_shareable(task.order, !elements);
    Walk& walk = task.walk.emplace(Walk{array.id, std::move(elements)});
    walk.next = walk.elements ? walk.elements->front() : 0;
    walk.acted = std::ranges::any_of(task.order.control.revivals, [&](const Revival& revival) {
        return revival.origin.id == array.id;
    });
    task.order.is_for_part = walk.elements.has_value();
    if (verb != Verb::Cancel && verb != Verb::Hold && verb != Verb::Release && verb != Verb::Update)
        return false;
    const IndexSet& waiting = array.array->waiting;
    const IndexSet named = walk.elements ? waiting & *walk.elements : waiting;
    const bool apart =
        named.size() <= most_named_apart ||
        (verb == Verb::Update &&
         (named.size() < waiting.size() ||
          (!task.order.control.changes.amendments.empty() && !array.array->elements.empty())));
    if (!walk.elements || !apart) {
        walk.acted = deeds_.do_to_array(task.order, array, walk.elements ? &named : nullptr);
        return false;
    }
    if (named.size() > most_updated_apart)
        fail(ErrorKind::LimitExceeded,
             "{} elements can be updated apart from their array at the most", most_updated_apart);
    queue_.require_room_for_terms(array.uid, named.size() * std::ssize(array.dependency.terms));
    walk.to_split = named;
    return false;
}

bool Commands::go_on(Task& task, const Target& target) {
    Walk& walk = *task.walk;
    const Entry* array = queue_.find(walk.array);
    if (array && !walk.to_split.empty()) {
        const int index = walk.to_split.front();
        walk.to_split.erase(index);
        if (array->array->waiting.has(index))
            queue_.split_off(array->id, index, node_.take_id(), false);
        return false;
    }
    if (array) {
        const auto& elements = array->array->elements;
        if (const auto next = elements.lower_bound(walk.next);
            next != elements.end() && (!walk.elements || next->first <= walk.elements->back())) {
            const auto [index, job] = *next;
            try {
                if (!walk.elements || walk.elements->has(index))
                    walk.acted =
                        deeds_.do_to(task.order, queue_.find(job), job, nullptr) || walk.acted;
            } catch (const Error& error) {
                task.order.refuse(target, error);
                walk.acted = true;
            }
            walk.next = index == INT_MAX ? index : index + 1;
            if (index < INT_MAX)
                return false;
        }
    }
    if (walk.acted)
        return true;
    if (!array || (walk.elements && (array->array->waiting & *walk.elements).empty() &&
                   task.order.control.verb == Verb::Cancel))
        fail_absent(target);
    Deeds::fail_unfit(task.order, target, array);
}

} // namespace corral::jobs
