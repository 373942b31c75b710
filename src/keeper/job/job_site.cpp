#include "keeper/job/job_site.h"

#include "base/directory.h"
#include "base/fields.h"
#include "base/text.h"
#include "job/events.h"
#include "keeper/job/batch_script.h"
#include "keeper/process/identity.h"
#include "spool/drain.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace corral {
namespace {

constexpr const char* hook_path =
    "PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

std::string facts_file(const Id& job) {
    return job.text() + ".site";
}

void execute(const std::vector<std::string>& command, const std::vector<std::string>& environment) {
    check(execve(command[0].c_str(), to_argv(command).data(), to_argv(environment).data()),
          "cannot run {}", command[0]);
}

} // namespace

JobSite::JobSite(EventLoop& loop, Reaper& reaper, const Paths& paths, Facts facts)
    : loop_(loop), reaper_(reaper), paths_(paths), facts_(std::move(facts)) {}

std::optional<JobSite::Facts> JobSite::left_behind(const Paths& paths, const std::string& name) {
    const auto folder = Directory::open_if_exists(paths.keeper_sockets());
    if (!folder)
        return std::nullopt;
    const auto job = Id::try_parse(name);
    for (const std::string& file : job ? std::vector{facts_file(*job)} : folder->list()) {
        if (!file.ends_with(".site"))
            continue;
        try {
            if (auto facts = from_value<Facts>(parse_cbor(folder->read(file).value_or("")));
                job || facts.keeper == name)
                return facts;
        } catch (const Error&) { // There is none, or another keeper is just writing it.
        }
    }
    return std::nullopt;
}

void JobSite::save_facts() const {
    const Fd file = Directory(paths_.keeper_sockets())
                        .open(facts_file(facts_.job.id), O_WRONLY | O_CREAT | O_TRUNC);
    write_all(file.get(), to_cbor(to_value(facts_, Nulls::Dropped)));
}

void JobSite::furnish(const Fd& script) {
    has_scratch_ = false;
    try {
        save_facts();
        make_scratch();
        if (script)
            install_script(script, script_path(facts_.policy, facts_.job.id), facts_.owner);
    } catch (const Error& error) {
        fail(ErrorKind::Failed, "cannot prepare the job: {}", error.what());
    }
    furnished_ = true;
}

void JobSite::withdraw() {
    if (!facts_.early)
        return;
    if (has_scratch_) {
        unlink(script_path(facts_.policy, facts_.job.id).c_str());
        rmdir(scratch().c_str());
    }
    Directory(paths_.keeper_sockets()).remove(facts_file(facts_.job.id));
}

void JobSite::run_prolog(Record job, const Fd& script, std::function<void(std::string)> done) {
    facts_.job = std::move(job);
    facts_.early = false;
    try {
        furnished_ ? save_facts() : furnish(script);
    } catch (const Error& error) {
        return done(error.what());
    }
    run_hook("prolog", facts_.policy.prolog, std::move(done));
}

void JobSite::make_scratch() {
    const std::string& path = facts_.policy.scratch_root;
    if (facts_.job.slurm_job_id)
        return;
    const Directory root = Directory::create(path, 0755);
    // Anyone could have made it first, in /var/tmp, and would then decide what a job is given.
    struct stat status {};
    check(lstat(path.c_str(), &status), "cannot examine {}", path);
    if (status.st_uid != geteuid() || (S_ISDIR(status.st_mode) && (status.st_mode & 022) != 0))
        fail(ErrorKind::Failed, "{} must belong to uid {} and be writable by nobody else", path,
             geteuid());
    const std::string name = facts_.job.id.text();
    unlinkat(root.fd(), name.c_str(), AT_REMOVEDIR);
    // After a power loss, the job's next run finds what the last one left.
    if (fstatat(root.fd(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) < 0 ||
        !S_ISDIR(status.st_mode) || status.st_uid != facts_.owner.uid)
        check(mkdirat(root.fd(), name.c_str(), 0700), "cannot make {}", scratch());
    has_scratch_ = true;
    if (geteuid() == 0)
        check(fchownat(root.fd(), name.c_str(), facts_.owner.uid, facts_.owner.gid,
                       AT_SYMLINK_NOFOLLOW),
              "cannot hand over {}", scratch());
}

void JobSite::run_hook(const std::string& kind, const std::string& program,
                       std::function<void(std::string)> done) {
    if (program.empty())
        return done({});
    const Record& job = facts_.job;
    const std::vector<std::string> environment{hook_path,
                                               "CORRAL_JOB_ID=" + job.id.text(),
                                               format("CORRAL_UID={}", job.uid),
                                               "CORRAL_USER=" + facts_.owner.name,
                                               "CORRAL_CPUS=" + job.cpus.text(),
                                               "CORRAL_GPUS=" + join(job.gpus, ","),
                                               "CORRAL_SCRATCH=" + scratch()};
    child_.emplace(
        loop_, reaper_, facts_.policy.hook_timeout, [&] { execute({program}, environment); },
        [this, kind, program, then = std::move(done)](TimedChild::Result result) {
            child_.reset();
            if (!result.failure.empty()) {
                result.failure = format("the {} {} {}", kind, program, result.failure);
                const std::string message = facts_.job.id.title() + ": " + result.failure;
                event::about(facts_.job, event::hook_failed, message)
                    .field("CORRAL_HOOK_OUTPUT", result.output)
                    .send();
                Drain::request(paths_, message);
            }
            then(result.failure);
        });
}

void JobSite::clean_up(EventLoop::Callback done) {
    run_hook("epilog", facts_.early ? "" : facts_.policy.epilog,
             [this, then = std::move(done)](const std::string&) {
                 remove_scratch([this, then] {
                     Directory(paths_.keeper_sockets()).remove(facts_file(facts_.job.id));
                     then();
                 });
             });
}

void JobSite::remove_scratch(EventLoop::Callback done) {
    if (has_scratch_)
        unlink(script_path(facts_.policy, facts_.job.id).c_str());
    if (!has_scratch_ || rmdir(scratch().c_str()) == 0 || errno == ENOENT)
        return done();
    const auto empty_as_owner = [this] {
        become(facts_.owner, facts_.owner.gid);
        // A marker stands for the folder of an MPI server that was killed (see pmi::Plan).
        execute({"/bin/sh", "-c", R"(chmod -R u+rwX -- "$1"
            for marker in "$1"/.corral-mpi-*; do rm -rf -- "/dev/shm/${marker##*/.}"; done
            exec find "$1" -xdev -mindepth 1 -delete)",
                 "sh", scratch()},
                {hook_path});
    };
    child_.emplace(
        loop_, reaper_, facts_.policy.hook_timeout, empty_as_owner,
        [this, then = std::move(done)](const TimedChild::Result& result) {
            child_.reset();
            if (rmdir(scratch().c_str()) < 0)
                event::about(facts_.job, event::fault,
                             format("cannot remove {}: emptying it {}", scratch(), result.failure))
                    .send();
            then();
        });
}

} // namespace corral
