#include "corrald/keepers/launches.h"

namespace corral {
namespace {

LaunchPapers& open_papers(const jobs::Papers& papers) {
    return *std::any_cast<const std::shared_ptr<LaunchPapers>&>(papers);
}

} // namespace

/// Its user may have gone since it was submitted: logged out, or for good.
void Launches::perform(const jobs::Load& order) {
    const Entry* entry = core_.queue().find(order.job);
    if (!entry)
        return;
    services_.users.check_account(entry->uid, [this, job = order.job](const Identity* owner) {
        if (owner)
            sessions_.open(owner->uid, [this, job, copy = *owner] { read_request(job, copy); });
        else
            core_.raise(jobs::NotLoaded{job});
    });
}

void Launches::read_request(const Id& job, const Identity& owner) {
    const Entry* entry = core_.queue().find(job);
    if (!entry)
        return;
    disk_.read_request(
        entry->origin(), [=, this](Submission submission, const std::exception_ptr& failure) {
            try {
                if (failure)
                    std::rethrow_exception(failure);
            } catch (const std::exception& error) {
                if (core_.queue().find(job))
                    services_.faults.report("a stored request",
                                            format("{} is held: {}", job.title(), error.what()));
                return core_.raise(jobs::NotLoaded{job, "its request could not be read"});
            }
            core_.raise(jobs::Loaded{
                job, owner.name,
                std::make_shared<LaunchPapers>(LaunchPapers{std::move(submission), owner})});
        });
}

void Launches::perform(const jobs::Launch& order) {
    LaunchPapers& papers = open_papers(order.papers);
    try {
        if (papers.owner)
            return start_stored(order, papers);
        papers.job.grant = *order.grant;
        running_.start_next(papers.job, std::move(papers.submission), std::move(papers.client),
                            papers.accepted);
    } catch (const Error& error) {
        papers.owner ? on_accepted(order.job, &error) : papers.accepted({}, &error);
        core_.raise(jobs::Over{order.job});
    }
}

void Launches::start_stored(const jobs::Launch& order, LaunchPapers& papers) {
    const Entry& entry = *core_.queue().find(order.job);
    const Entry& origin = core_.queue().origin_of(entry);
    Status job = describe_waiting(entry, origin);
    if (order.grant)
        job.grant = *order.grant;
    apply_entry(papers.submission, entry, origin);
    running_.start_stored(
        job, std::move(papers.submission), papers.owner.value(), clients_.take(order.job),
        [this](const Id& step, const Error* error) { on_accepted(step.job(), error); });
}

void Launches::on_accepted(const Id& job, const Error* error) {
    if (!error)
        return services_.faults.clear("a launch");
    services_.faults.report("a launch", error->what());
    core_.raise(jobs::LaunchFailed{job, error->what()});
}

void Launches::perform(const jobs::Decline& order) {
    LaunchPapers& papers = open_papers(order.papers);
    papers.declined(papers, order.reason);
}

void Launches::perform(const jobs::Admit& order) {
    if (Job* job = running_.find_job(order.job))
        job->admit(*order.grant);
}

void Launches::perform(const jobs::Tell& order) {
    if (Job* job = running_.find_job(message::target_of(order.command)))
        job->tell(order.command);
}

void Launches::perform(const jobs::Send& order) {
    try {
        running_.send(order.command, order.by);
    } catch (const Error& error) {
        if (order.refused)
            order.refused->push_back({order.target, error.kind(), error.code(), error.what()});
    }
}

void Launches::perform(const jobs::Inquire& order) {
    if (!running_.find_job(order.job))
        core_.raise(jobs::Over{order.job});
}

void Launches::perform(const jobs::Clear& order) {
    const Id job = order.job;
    const auto filed = [this, job](bool is_filed, const std::exception_ptr&) {
        if (is_filed && !running_.find_job(job))
            return core_.raise(jobs::Cleared{job});
        if (uncleared_.empty())
            retry_ = services_.loop.after(2s, [this] {
                for (const Id& again : std::exchange(uncleared_, {}))
                    if (const Entry* entry = core_.queue().find(again);
                        entry && entry->stage() == life::Stage::Clearing)
                        perform(jobs::Clear{again});
            });
        uncleared_.insert(job);
    };
    // The next run's units and files have the same names.
    services_.systemd.stop(
        job.unit(), [this, job, filed](const Error*) { services_.history.is_filed(job, filed); });
}

} // namespace corral
