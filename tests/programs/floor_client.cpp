// floor-client COUNT AT-ONCE COMMAND...: has floor-server run the command that many times, as one
// step, with this process's stdout.
#include "floor.h"

#include <unistd.h>

#include <cstdlib>
#include <cstring>

int main(int argc, char** argv) {
    if (argc < 4)
        return 2;
    FloorCall call{std::atoi(argv[1]), std::atoi(argv[2]), {}};
    for (int i = 3; i < argc && i < 3 + FloorCall::most_words; ++i)
        std::strncpy(call.words[i - 3], argv[i], sizeof call.words[0] - 1);
    const int server = socket(AF_UNIX, SOCK_SEQPACKET, 0);
    FloorEnvelope envelope(call);
    const int output = STDOUT_FILENO;
    std::memcpy(envelope.descriptor(), &output, sizeof output);
    char failed = 1;
    if (connect(server, reinterpret_cast<const sockaddr*>(&floor_address), sizeof floor_address) <
            0 ||
        sendmsg(server, &envelope.header, 0) < 0 || read(server, &failed, 1) < 1)
        return 2;
    return failed;
}
