// corral-mail JOB EVENT: writes one mail about a job, as its owner, and gives it to sendmail.
// The addresses come on stdin. With "notify" after those, it runs the job's --notify command
// instead.
#include "base/enum_names.h"
#include "base/program.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/describe.h"
#include "cli/table.h"
#include "notify.h"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>

namespace corral::cli {
namespace {

std::string news_of(MailEvent event, const View& job) {
    switch (event) {
    case MailEvent::Begin:
        return "began";
    case MailEvent::Requeue:
        return "was requeued";
    case MailEvent::InvalidDepend:
        return "has a dependency that can never be met";
    case MailEvent::IdleGpus:
        return "has left its GPUs idle";
    case MailEvent::TimeLimit50:
    case MailEvent::TimeLimit80:
    case MailEvent::TimeLimit90:
        return format("has used {}% of its time limit", split(name_of(event), '_').back());
    default:
        return "ended: " + job.state;
    }
}

std::string headline_of(MailEvent event, const View& job) {
    return format("corral {} ({}) on {} {}", job.record.title(),
                  ellipsize(printable(job.record.name), 60), job.record.node, news_of(event, job));
}

std::string subject_of(MailEvent event, const View& job) {
    std::string subject = headline_of(event, job);
    // A header is ASCII. The body has the name as it is.
    std::ranges::replace_if(
        subject, [](unsigned char byte) { return byte > 127; }, '?');
    return subject;
}

int hand_over(const std::vector<std::string>& addresses, int text) {
    std::vector<std::string> command{environment_or("CORRAL_MAIL_PROGRAM", ""), "-i", "--"};
    command.insert(command.end(), addresses.begin(), addresses.end());
    check(lseek(text, 0, SEEK_SET), "cannot read the mail");
    check(dup2(text, STDIN_FILENO), "cannot read the mail");
    return check(execv(command[0].c_str(), to_argv(command).data()), "cannot run {}", command[0]);
}

int send_mail(const std::vector<std::string>& arguments) {
    const bool notifies = arguments.size() == 3 && arguments[2] == "notify";
    if (arguments.size() != 2 && !notifies)
        fail_invalid("this program is for corrald; ask for mail with --mail-type");
    const auto event = parse_enum<MailEvent>(arguments[1]);
    Invocation invocation({arguments[0]});
    const View job = NodeClient(invocation).status(Id::parse(arguments[0]));
    if (notifies) {
        invocation.disconnect();
        notify(job, event, headline_of(event, job));
        return 0;
    }
    std::vector<std::string> addresses = parse_mail_addresses(read_all(STDIN_FILENO, 1 << 20));
    if (addresses.empty())
        addresses.push_back(owner_of(job));

    // The whole text comes first, so that a failure sends no half of it.
    const Fd text(check(memfd_create("mail", MFD_CLOEXEC), "cannot write the mail"));
    check(dup2(text.get(), STDOUT_FILENO), "cannot write the mail");
    print(format("To: {}\nSubject: {}\nAuto-Submitted: auto-generated\nMIME-Version: 1.0\n"
                 "Content-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n\n",
                 join(addresses, ", "), subject_of(event, job)));
    if (event == MailEvent::IdleGpus)
        print(
            format("It has not used {} for {}. If it no longer needs a GPU, please end it, so that "
                   "others can have one.\nThe node may be set to do so, if it stays idle for as "
                   "long again.\n\n",
                   join(job.record.gpus, " or "), show_roughly(job.live.gpus_idle)));
    report_command(invocation);
    check(dup2(STDERR_FILENO, STDOUT_FILENO), "cannot write the mail");
    return hand_over(addresses, text.get());
}

} // namespace
} // namespace corral::cli

int main(int argc, char** argv) {
    return corral::run_main(argc, argv, corral::cli::send_mail);
}
