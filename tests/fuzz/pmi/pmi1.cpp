// What tasks write to the PMI-1 server. Bytes 1 to 3 switch to that peer, and byte 4 closes it.
#include "helper/mpi/pmi1.h"

#include "target.h"

#include <algorithm>
#include <array>
#include <utility>

namespace corral::fuzz {
namespace {

constexpr int size = 2;

/// All that the server sends and tells, when it gets its input in pieces of at most this length.
std::string transcript(std::string_view input, size_t longest_piece) {
    std::string all;
    std::array<pmi::Pmi1::Peer, 3> peers{0, 1, 2};
    pmi::Pmi1 server(
        size,
        [&](pmi::Pmi1::Peer peer, std::string_view bytes) {
            require(peers.at(peer % 3) == peer, "only open connections are answered");
            require(bytes.starts_with("cmd=") && bytes.ends_with('\n'), "a reply is whole lines");
            all += format("{}:{}", peer, bytes);
        },
        [&](const pmi::Word& word) {
            require(word.rank >= 0 && word.rank < size, "only the step's ranks are named");
            all += word.encode();
        });
    size_t current = 0;
    while (!input.empty()) {
        const size_t text =
            std::min({input.find_first_of("\1\2\3\4"), input.size(), longest_piece});
        if (text > 0)
            server.receive(peers.at(current), input.substr(0, text));
        else if (input[0] == '\4')
            server.closed(std::exchange(peers.at(current), peers.at(current) + 3));
        else
            current = static_cast<size_t>(input[0] - 1);
        input.remove_prefix(std::max<size_t>(text, 1));
    }
    return all;
}

} // namespace

std::vector<std::string> seeds() {
    const std::string both = "\2cmd=initack pmiid=1\n\1cmd=initack pmiid=0\n";
    return {both + "cmd=init pmi_version=1 pmi_subversion=1\ncmd=get_maxes\ncmd=get_appnum\n"
                   "cmd=get_universe_size\ncmd=get_my_kvsname\ncmd=finalize\n\4",
            both + "cmd=put kvsname=corral key=k value=a b\ncmd=barrier_in\n\2cmd=barrier_in\n"
                   "cmd=get kvsname=corral key=k\ncmd=abort exitcode=3 message=no more\n",
            both + "cmd=publish_name service=s port=p\ncmd=lookup_name service=s\ncmd=barrier_in\n"
                   "\4\2cmd=unpublish_name service=s\ncmd=barrier_in\nmcmd=spawn\n"};
}

void run(std::string_view input) {
    require(transcript(input, input.size()) == transcript(input, 3),
            "how the bytes are cut changes nothing");
}

} // namespace corral::fuzz
