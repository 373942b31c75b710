// corrald's methods, as the commands use them.
#pragma once

#include "cli/invocation.h"
#include "protocol/control.h"
#include "protocol/replies.h"

namespace corral::cli {

inline const bus::Target node_manager{"org.corral.Node1", "/org/corral/Node1",
                                      "org.corral.Node1.Manager"};

/// A job or step as the daemon shows it, running or ended.
struct View {
    explicit View(Value shown);
    /// It has no `json`.
    explicit View(Alive&& shown);

    /// Of a job of Slurm's: its figures lack some node, or some part of its run.
    bool is_partial() const { return json["partial"] == Value(true); }

    Value json;    ///< For printing.
    Record record; ///< Its `state` means nothing while it is alive.
    std::string state;
    bool alive;
    // At their defaults where they do not apply.
    LiveFields live;
    WaitingFields waiting;
    SweepFields sweep;
};

class NodeClient {
public:
    using Arguments = Invocation::Arguments;

    explicit NodeClient(Invocation& invocation) : invocation_(invocation) {}

    /// The call must be safe to repeat.
    bus::Message call(const char* method, const Arguments& arguments = {}, Usec timeout = 2min);
    bus::Message call(const char* method, const Id& id, Usec timeout = 2min);

    struct Filter {
        std::optional<Id> job = {};
        bool mine = false;
        /// False leaves out the jobs that wait in the queue.
        bool waiting = true;
        /// The views' `json` is not wanted, which makes it several times as quick.
        bool brief = false;
    };
    using EachView = std::function<void(View&&)>;
    /// Each job, followed by its steps; they come a few at a time.
    void list(const Filter& filter, const EachView& each);
    std::vector<View> list(const Filter& filter);
    View status(const Id& id);
    /// Both are safe to repeat: a step whose socket never arrives cancels itself before any task
    /// starts, and a batch job has its token.
    std::pair<Id, Fd> launch(const std::vector<std::string>& command, const Value& options);
    Id submit(const Value& options);
    /// Blocks until it has ended, as await_end() does.
    View wait(const Id& id);
    /// The one way to act on jobs, with a call for each 10,000 targets. One that is refused does
    /// not stop the others. On a terminal, polkit may ask for a password.
    std::vector<Refused> control(Verb verb, const std::vector<Target>& targets,
                                 const Value& options = {});
    NodeReport node();
    Value node_as_json();
    /// What the daemon says is wrong with that, like "the history".
    std::optional<std::string> fault_of(std::string_view subject);

    /// Calls back with each record, a page at a time, and gives the cursor after the last.
    /// Warns on stderr if the history lacks records that it could not take. With `brief`, they
    /// may lack the fields that are null.
    using EachRecord = std::function<void(Value)>;
    std::string read_history(const Value& query, bool brief, const EachRecord& each);

    /// list() and read_history() over a connection of the caller's own.
    using Ask = std::function<bus::Message(const char* method, const Value& options)>;
    static void list_by(const Ask& ask, const Filter& filter, const EachView& each,
                        std::optional<Id> after = {});
    static std::string read_history_by(const Ask& ask, const Value& query, const EachRecord& each);

private:
    Ask asker();
    /// As call_over_socket(), where the daemon has such a socket.
    bool call_quickly(const char* method, const Value& options,
                      const std::function<void(std::string_view, Fd)>& each,
                      const std::vector<std::string>& command = {}) const;
    std::vector<Refused> control_once(Verb verb, const std::vector<Target>& targets,
                                      const Value& options);
    void warn_of_unfiled_records();

    Invocation& invocation_;
    bool history_checked_ = false;
};

/// Accepts "1 2" and "1,2" alike. A comma in brackets, as in "7_[1,3]", divides nothing.
std::vector<std::string> split_ids(const std::vector<std::string>& words);
std::vector<Id> parse_ids(const std::vector<std::string>& words);
std::string single_word(const std::vector<std::string>& words, const char* command);
Id single_id(const std::vector<std::string>& words, const char* command);
void refuse_arguments(const std::vector<std::string>& words, const char* command);

} // namespace corral::cli
