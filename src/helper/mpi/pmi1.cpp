#include "helper/mpi/pmi1.h"

#include "base/error.h"

#include <utility>

namespace corral::pmi {

Pmi1::Pmi1(int size, Send send, Tell tell)
    : size_(size), send_(std::move(send)),
      tell_(std::move(tell)), store_{{"PMI_process_mapping", format("(vector,(0,1,{}))", size)}} {}

bool Pmi1::receive(Peer peer, std::string_view bytes) {
    Session& session = sessions_[peer];
    if (session.over)
        return false;
    session.unread.append(bytes);
    try {
        while (const auto line = session.over ? std::nullopt : Pmi1Line::take(session.unread))
            if (const std::string reply = answer(peer, session, *line); !reply.empty())
                send_(peer, reply + "\n");
    } catch (const Error& error) {
        session.over = true;
        if (session.rank)
            tell_({Word::Verb::Refused, *session.rank, 0, error.what()});
        else
            tell_({Word::Verb::Broken, 0, 0, format("a task {}", error.what())});
    }
    return !session.over;
}

void Pmi1::closed(Peer peer) {
    if (const auto session = sessions_.extract(peer); session && session.mapped().inside)
        tell_({Word::Verb::Left, session.mapped().rank.value_or(0)});
}

std::string Pmi1::answer(Peer peer, Session& session, const Pmi1Line& line) {
    if (line.has("mcmd"))
        fail_invalid("called MPI_Comm_spawn, but a step cannot grow");
    const std::string& command = line["cmd"];
    if (!session.rank)
        return greet(session, line);
    const int rank = *session.rank;

    if (command == "init") {
        if (const int version = line.number("pmi_version"); version != 1)
            fail_invalid("asked for PMI-{}, but corral serves PMI-1 and PMIx", version);
        return "cmd=response_to_init pmi_version=1 pmi_subversion=1 rc=0";
    }
    if (command == "get_maxes")
        return format("cmd=maxes kvsname_max=256 keylen_max={} vallen_max={} rc=0", longest_key,
                      longest_value);
    if (command == "get_appnum")
        return "cmd=appnum appnum=0 rc=0";
    if (command == "get_universe_size")
        return format("cmd=universe_size size={} rc=0", size_);
    if (command == "get_my_kvsname")
        return "cmd=my_kvsname kvsname=corral rc=0";
    if (command == "put")
        return put(line);
    if (command == "get")
        return get(line);
    if (command == "publish_name" || command == "unpublish_name" || command == "lookup_name")
        return serve_name(line);
    if (command == "barrier_in") {
        enter_barrier(peer, rank);
        return {};
    }
    if (command == "finalize") {
        session.inside = false;
        tell_({Word::Verb::Finalized, rank});
        return "cmd=finalize_ack rc=0";
    }
    if (command == "abort") {
        tell_({Word::Verb::Aborted, rank, line.has("exitcode") ? line.number("exitcode") : 1,
               line.has("message") ? line["message"] : ""});
        session.over = true;
        return {};
    }
    fail_invalid("sent the unknown PMI-1 command \"{}\"", command);
}

/// MPICH's opening when it finds PMI_PORT: it sends its PMI_ID, and learns its place.
std::string Pmi1::greet(Session& session, const Pmi1Line& line) {
    if (line["cmd"] != "initack")
        fail_invalid("began PMI-1 with \"{}\", not \"initack\"", line["cmd"]);
    const int rank = line.number("pmiid");
    if (rank < 0 || rank >= size_)
        fail_invalid("claimed to be rank {}, but the ranks are 0 to {}", rank, size_ - 1);
    session.rank = rank;
    session.inside = true;
    tell_({Word::Verb::Joined, rank, static_cast<int>(MpiMode::Pmi1)});
    return format("cmd=initack\ncmd=set size={}\ncmd=set rank={}\ncmd=set debug=0", size_, rank);
}

std::string Pmi1::put(const Pmi1Line& line) {
    if (line["key"].size() > longest_key || line["value"].size() > longest_value)
        return "cmd=put_result rc=-1 msg=too_long";
    if (store_.size() >= most_keys && !store_.contains(line["key"]))
        return "cmd=put_result rc=-1 msg=too_many_keys";
    store_[line["key"]] = line["value"];
    return "cmd=put_result rc=0";
}

std::string Pmi1::get(const Pmi1Line& line) const {
    const auto entry = store_.find(line["key"]);
    return entry == store_.end() ? "cmd=get_result rc=-1 msg=key_not_found"
                                 : "cmd=get_result rc=0 value=" + entry->second;
}

std::string Pmi1::serve_name(const Pmi1Line& line) {
    const std::string& service = line["service"];
    if (line["cmd"] == "publish_name")
        return names_.size() < most_keys && names_.emplace(service, line["port"]).second
                   ? "cmd=publish_result rc=0"
                   : "cmd=publish_result rc=1 msg=name_in_use";
    if (line["cmd"] == "unpublish_name")
        return names_.erase(service) > 0 ? "cmd=unpublish_result rc=0"
                                         : "cmd=unpublish_result rc=1 msg=service_not_found";
    const auto entry = names_.find(service);
    return entry == names_.end() ? "cmd=lookup_result rc=1 msg=service_not_found"
                                 : "cmd=lookup_result rc=0 port=" + entry->second;
}

void Pmi1::enter_barrier(Peer peer, int rank) {
    if (!barrier_.emplace(rank, peer).second)
        fail_invalid("entered a PMI-1 barrier twice");
    if (barrier_.size() < static_cast<size_t>(size_))
        return;
    for (const auto& waiting : std::exchange(barrier_, {}))
        if (sessions_.contains(waiting.second))
            send_(waiting.second, "cmd=barrier_out rc=0\n");
}

} // namespace corral::pmi
