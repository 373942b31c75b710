// What floor-client asks of floor-server.
#pragma once

#include <sys/socket.h>
#include <sys/un.h>

inline constexpr sockaddr_un floor_address{AF_UNIX, "/run/floor.socket"};

struct FloorCall {
    static constexpr int most_words = 3;

    int count;
    int at_once;
    char words[most_words][32];
};

/// A call, with one descriptor.
struct FloorEnvelope {
    explicit FloorEnvelope(FloorCall& call) : content{&call, sizeof call} {
        header.msg_iov = &content;
        header.msg_iovlen = 1;
        header.msg_control = control;
        header.msg_controllen = sizeof control;
        cmsghdr* rights = CMSG_FIRSTHDR(&header);
        rights->cmsg_len = CMSG_LEN(sizeof(int));
        rights->cmsg_level = SOL_SOCKET;
        rights->cmsg_type = SCM_RIGHTS;
    }
    void* descriptor() { return CMSG_DATA(CMSG_FIRSTHDR(&header)); }

    iovec content;
    msghdr header{};
    alignas(cmsghdr) char control[CMSG_SPACE(sizeof(int))] = {};
};
