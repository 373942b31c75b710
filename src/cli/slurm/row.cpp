#include "cli/slurm/row.h"

#include "base/text.h"
#include "job/slurm_words.h"
#include "job/stopping.h"
#include "protocol/stream_plan.h"

#include <algorithm>
#include <map>

namespace corral::cli::slurm {
namespace {

/// With those that corral never gives, since tools ask for them.
constexpr std::pair<std::string_view, std::string_view> state_codes[] = {
    {"PENDING", "PD"},       {"RUNNING", "R"},         {"SUSPENDED", "S"},     {"COMPLETING", "CG"},
    {"COMPLETED", "CD"},     {"CANCELLED", "CA"},      {"FAILED", "F"},        {"TIMEOUT", "TO"},
    {"NODE_FAIL", "NF"},     {"OUT_OF_MEMORY", "OOM"}, {"REQUEUED", "RQ"},     {"PREEMPTED", "PR"},
    {"BOOT_FAIL", "BF"},     {"DEADLINE", "DL"},       {"CONFIGURING", "CF"},  {"RESIZING", "RS"},
    {"RESV_DEL_HOLD", "RD"}, {"REQUEUE_FED", "RF"},    {"REQUEUE_HOLD", "RH"}, {"REVOKED", "RV"},
    {"SIGNALING", "SI"},     {"SPECIAL_EXIT", "SE"},   {"STAGE_OUT", "SO"},    {"STOPPED", "ST"}};

/// By corral's state, or by what a job waits for.
template <class Key>
std::string translated(const Key& ours, std::initializer_list<std::pair<Key, const char*>> words,
                       const std::string& otherwise) {
    for (const auto& [word, slurms] : words)
        if (word == ours)
            return slurms;
    return otherwise;
}

/// Slurm writes a step between indices only for a long, even series; tools know no other use of it.
std::string indices_text(const IndexSet& indices) {
    constexpr int64_t most_spelled_out = 1000;
    std::string text = indices.text();
    const bool is_long_series = text.find(',') == std::string::npos && indices.size() > 5;
    if (text.find(':') == std::string::npos || is_long_series || indices.size() > most_spelled_out)
        return text;
    std::vector<std::string> pieces;
    for (const std::string& piece : split(text, ',')) {
        if (piece.find(':') == std::string::npos)
            pieces.push_back(piece);
        else
            for (const int index : members_of(IndexSet::parse(piece)))
                pieces.push_back(std::to_string(index));
    }
    return join(pieces, ",");
}

} // namespace

Row::Row(std::shared_ptr<const View> shown, std::optional<IndexSet> some)
    : view(std::move(shown)), record(&view->record), tasks(std::move(some)) {}

void Row::narrow_to(int index) {
    tasks.emplace().insert(index);
    single = true;
}

const Asked& Row::asked() const {
    static const Asked nothing;
    return record->asked ? *record->asked : nothing;
}

std::string Row::flag(std::string_view name, const char* absent) const {
    const std::string value = asked().other_flag(name).value_or("");
    return value.empty() ? absent : value;
}

std::vector<std::string> Row::mail_types() const {
    const std::vector<std::string> given =
        words(join(split(uppercase(asked().mail.events), ','), " "));
    const bool all = std::ranges::count(given, "ALL") > 0;
    std::vector<std::string> types;
    for (const std::string type :
         {"ARRAY_TASKS", "INVALID_DEPEND", "BEGIN", "END", "FAIL", "REQUEUE", "STAGE_OUT",
          "TIME_LIMIT_50", "TIME_LIMIT_80", "TIME_LIMIT_90", "TIME_LIMIT"})
        if (std::ranges::count(given, type) > 0 ||
            (all && type != "ARRAY_TASKS" && !type.starts_with("TIME")))
            types.push_back(type);
    return types;
}

std::string Row::gpus_per_node() const {
    if (gpus() == 0)
        return {};
    return gpus() == 1 && flag("gres") == gres() ? format("gres/{}", gres())
                                                 : format("gres/{}:{}", gres(), gpus());
}

std::optional<Usec> Row::least_time() const {
    const bool is_implied = asked().deadline && !record->time_limit && !asked().least_time;
    return is_implied ? 1min : asked().least_time;
}

std::optional<std::string> Row::array_tasks() const {
    if (!tasks)
        return record->array_index ? std::optional(std::to_string(*record->array_index))
                                   : std::nullopt;
    const auto most = record->array->most_at_once;
    return indices_text(*tasks) + (most && !single ? format("%{}", *most) : "");
}

std::string Row::id() const {
    const auto indices = array_tasks();
    if (!indices)
        return raw_id();
    return (tasks && !single ? format("{}_[{}]", array_job(), *indices)
                             : format("{}_{}", array_job(), *indices)) +
           (is_step() ? "." + slurm_step_name(*record) : "");
}

std::string Row::raw_id() const {
    return record->id.job().text() + (is_step() ? "." + slurm_step_name(*record) : "");
}

std::string Row::state() const {
    if (!view->alive && is_hidden())
        return "(hidden)";
    if (!view->alive && record->reason == missed_deadline)
        return "DEADLINE";
    if (tasks)
        return is_pending() ? "PENDING" : "CANCELLED";
    if (!view->alive && !is_step() && record->preempted)
        return "PREEMPTED";
    if (!view->alive && !is_step() && ended_with_the_node(*record))
        return "NODE_FAIL";
    // Whatever ends a step from outside, Slurm calls it cancelled.
    const bool own_time_ran_out = record->state == State::Timeout && !record->id.is_leader();
    if (is_step() && !view->alive && record->state != State::OutOfMemory && !own_time_ran_out &&
        (record->outcome.signal ||
         (record->state != State::Completed && record->state != State::Failed)))
        return "CANCELLED";
    return translated<std::string_view>(
        view->state,
        {{"starting", "RUNNING"}, {"out-of-memory", "OUT_OF_MEMORY"}, {"lost", "NODE_FAIL"}},
        uppercase(view->state));
}

std::string Row::reason() const {
    if (record->reason == missed_deadline)
        return "DeadLine";
    if (view->waiting.held_by_admin)
        return "JobHeldAdmin";
    if (const auto wait = view->waiting.waits_for)
        return translated(*wait,
                          {{Wait::Resources, "Resources"},
                           {Wait::Turn, "Priority"},
                           {Wait::UserLimit, "QOSResourceLimit"},
                           {Wait::PartitionLimit, "QOSResourceLimit"},
                           {Wait::Reservation, "Reservation"},
                           {Wait::Node, "ReqNodeNotAvail"},
                           {Wait::Impossible, "PartitionConfig"},
                           {Wait::Held, "JobHeldUser"},
                           {Wait::BeginTime, "BeginTime"},
                           {Wait::Dependency, "Dependency"},
                           {Wait::DependencyFailed, "DependencyNeverSatisfied"},
                           {Wait::ArrayLimit, "JobArrayTaskLimit"}},
                          "None");
    return translated<std::string_view>(
        view->state,
        {{"failed", record->outcome.signal ? "RaisedSignal" : "NonZeroExitCode"},
         {"timeout", "TimeLimit"},
         {"out-of-memory", "OutOfMemory"},
         {"lost", "NodeDown"}},
        "None");
}

std::string Row::exit_code() const {
    const State ending = record->state;
    if (view->alive || tasks)
        return "0:0";
    if (is_hidden())
        return {};
    if (ending == State::OutOfMemory || ending == State::Lost)
        return ending == State::Lost ? "1:0" : "0:125";
    if (!is_step() && ending != State::Completed && ending != State::Failed)
        return "0:0";
    return format("{}:{}", record->outcome.exit_code.value_or(0),
                  record->outcome.signal.value_or(0));
}

std::string Row::name() const {
    return is_step() && !slurm_step_number(*record) ? slurm_step_name(*record)
           : is_hidden()                            ? "(hidden)"
                                                    : record->name;
}

std::string Row::command() const {
    const std::vector<std::string>& words = record->command;
    if (is_hidden() || (is_batch() && (words[0] == "wrap" || words[0] == "stdin")))
        return "(null)";
    const bool is_in_cwd = is_batch() && !words[0].starts_with('/') && flag("chdir").empty();
    return (is_in_cwd ? record->cwd + "/" : "") + join(words, " ");
}

std::string Row::partition() const {
    return record->labels.partition.value_or(default_partition);
}

std::string Row::node() const {
    const bool is_placed = !tasks && (record->start || view->state == "starting");
    return is_placed ? std::string(cut(record->node, '.').first) : "";
}

std::optional<Usec> Row::expected_start() const {
    const auto estimate = view->waiting.estimated_start;
    return start() ? start() : estimate ? estimate : view->waiting.begin;
}

std::optional<Usec> Row::expected_end() const {
    const auto begin = expected_start();
    if (!view->alive || !begin || !record->time_limit)
        return record->end;
    return *begin + *record->time_limit + record->suspended.value_or(0us);
}

std::optional<Usec> Row::eligible() const {
    const std::string why = reason();
    if (why.starts_with("JobHeld") || why.starts_with("Dependency"))
        return std::nullopt;
    return view->waiting.begin.value_or(record->submitted);
}

int64_t Row::priority() const {
    constexpr int64_t slurms_top = UINT32_MAX - 2;
    if (view->waiting.held)
        return 0;
    return view->waiting.first && nice() >= 0 ? slurms_top
                                              : std::max<int64_t>(usual_priority - nice(), 1);
}

int Row::cpus() const {
    if (node().empty() || (is_step() && record->allocated_cpus == 0))
        return is_step() ? record->cpus.count()
                         : record->ntasks * asked().cpus_per_task.value_or(1);
    return record->allocated_cpus;
}

int Row::least_cpus() const {
    const int tasks = to_integer<int>(trim(flag("ntasks-per-node"))).value_or(1);
    return std::max(std::clamp(tasks, 1, most_tasks) * asked().cpus_per_task.value_or(1),
                    asked().least_cpus.value_or(1));
}

std::optional<Bytes> Row::gpu_share() const {
    return node().empty() ? asked().gpu_memory : record->gpu.memory_limit;
}

int Row::gpus() const {
    if (const auto share = gpu_share())
        return static_cast<int>(shards_in(*share));
    return node().empty() ? asked().gpus.value_or(0) : static_cast<int>(record->gpus.size());
}

std::optional<Bytes> Row::memory() const {
    if (record->memory_limit || record->memory_reserved)
        return record->memory_limit ? record->memory_limit : record->memory_reserved;
    return asked().memory_per_cpu ? *asked().memory_per_cpu * cpus() : asked().memory;
}

std::string Row::resources(const Units& units) const {
    return format("cpu={}{},node=1{}{}", cpus(),
                  memory() ? ",mem=" + mebibytes(*memory(), units) : "",
                  is_step() ? "" : format(",billing={}", cpus()),
                  gpus() > 0 ? format(",gres/{}={}", gres(), gpus()) : "");
}

std::string Row::file(std::string Asked::*stream) const {
    const std::string& pattern =
        stream == &Asked::error && asked().error.empty() ? asked().output : asked().*stream;
    if (pattern.empty() || pattern == StreamPlan::none)
        return "/dev/null";
    Record script = *record;
    script.user = owner(record->uid).name;
    script.id = script.id.job().step(0);
    if (tasks && single)
        script.array_index = tasks->front();
    const std::string name = expand_file_name(pattern, script, 0, Writer::Script);
    return name.starts_with('/') ? name
                                 : format("{}/{}", record->cwd == "/" ? "" : record->cwd, name);
}

std::optional<Row> row_of(View&& view) {
    auto shared = std::make_shared<const View>(std::move(view));
    const Record& record = shared->record;
    if (const auto& array = record.array) {
        const std::string& indices = shared->state == "pending" ? array->waiting : array->unstarted;
        return indices.empty() ? std::nullopt
                               : std::optional(Row(shared, IndexSet::parse(indices)));
    }
    const bool is_shell = record.id.is_leader() && record.job_kind == JobKind::Allocation;
    const bool never_ran = record.id.is_step() && !record.start && shared->state != "starting";
    if (record.id.is_command() || is_shell || never_ran)
        return std::nullopt;
    return Row(std::move(shared));
}

std::vector<int> members_of(const IndexSet& indices) {
    std::vector<int> members;
    indices.where([&](int index) {
        members.push_back(index);
        return false;
    });
    return members;
}

std::string label_of(const Target& target) {
    return target.elements && target.elements->size() == 1
               ? format("{}_{}", target.id, target.elements->front())
               : ellipsize(target.text(), 80);
}

std::string state_code(std::string_view state) {
    for (const auto& [name, code] : state_codes)
        if (name == state)
            return std::string(code);
    return std::string(state);
}

std::optional<std::string> find_state(std::string_view text) {
    const std::string wanted = uppercase(text);
    for (const auto& [name, code] : state_codes)
        if (name == wanted || code == wanted)
            return std::string(name);
    return std::nullopt;
}

std::string describe_dependency(const Row& row, NodeClient& node) {
    static std::map<Id, bool> arrays;
    const auto is_array = [&](const Id& job) {
        const auto [entry, is_new] = arrays.try_emplace(job, false);
        if (is_new)
            node.list({.job = job, .brief = true}, [known = &entry->second](const View& view) {
                *known |= view.record.array.has_value();
            });
        return entry->second;
    };
    std::string text = row.view->waiting.unmet_dependency.value_or("");
    for (size_t end = 0; (end = text.find('(', end)) != std::string::npos; end += 3) {
        const size_t start = text.rfind(':', end) + 1;
        if (const auto job = to_integer<int64_t>(std::string_view(text).substr(start, end - start));
            job && is_array(Id(*job)))
            text.insert(end, "_*");
    }
    return text.empty() ? "(null)" : text;
}

} // namespace corral::cli::slurm
