// The step's private folder in /dev/shm, for libpmix's files and Open MPI's shared memory.
#pragma once

#include "protocol/mpi.h"

namespace corral::pmi {

class SharedFolder {
public:
    explicit SharedFolder(const Plan& plan);
    SharedFolder(const SharedFolder&) = delete;
    SharedFolder& operator=(const SharedFolder&) = delete;
    ~SharedFolder();

private:
    std::string path_;
    std::string marker_;
};

} // namespace corral::pmi
