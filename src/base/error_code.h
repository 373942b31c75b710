// The refusals that a program may need to tell apart, such as to answer in Slurm's words.
#pragma once

#include "base/error.h"

namespace corral {

enum class ErrorCode {
    None,
    BadArray,
    BadDependency,
    NoSuchPartition,
    NoSuchFeature,
    TimeLimit,
    UserLimit,
    NoGpus,
    TooManyGpus,
    TooManyPids,
    TooMuchMemory,
    TooManyCpus,
    NeverFits,
    WouldWait,
    NoSuchJob,
    Pending,
    NotPending,
    Ending,
    NoRequeue,
    NoSuchNode,
    SeveralNodes,
    EmptyScript,
    NoInterpreter,
    DosLineEnds,
    NulByte,
    Unreachable,
    PartitionClosed,
    ReservationClosed,
    NoSuchReservation,
};

constexpr auto names_of(ErrorCode) {
    return std::to_array<std::string_view>({"none",
                                            "bad-array",
                                            "bad-dependency",
                                            "no-such-partition",
                                            "no-such-feature",
                                            "time-limit",
                                            "user-limit",
                                            "no-gpus",
                                            "too-many-gpus",
                                            "too-many-pids",
                                            "too-much-memory",
                                            "too-many-cpus",
                                            "never-fits",
                                            "would-wait",
                                            "no-such-job",
                                            "pending",
                                            "not-pending",
                                            "ending",
                                            "no-requeue",
                                            "no-such-node",
                                            "several-nodes",
                                            "empty-script",
                                            "no-interpreter",
                                            "dos-line-ends",
                                            "nul-byte",
                                            "unreachable",
                                            "partition-closed",
                                            "reservation-closed",
                                            "no-such-reservation"});
}

} // namespace corral
