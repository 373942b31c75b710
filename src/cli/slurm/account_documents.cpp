#include "cli/slurm/account_documents.h"

#include "base/host.h"
#include "base/text.h"
#include "job/slurm_words.h"

namespace corral::cli::slurm {

Value account_document(const Association& tie) {
    return Tree()
        .set("name", tie.account)
        .set("description", tie.account)
        .set("organization", tie.account)
        .lists("associations coordinators flags")
        .take();
}

Value association_document(const Association& tie) {
    return Tree()
        .set("account", tie.account)
        .set("user", tie.user)
        .set("cluster", cluster_name)
        .list("qos", {tie.qos})
        .set("is_default", true)
        .set("shares_raw", 1)
        .limit("max.jobs.per.wall_clock", whole_minutes(tie.most_time))
        .texts("comment default.qos lineage parent_account partition")
        .zeros("id")
        .unlimited(
            "max.jobs.accruing max.jobs.active max.jobs.total max.jobs.per.accruing "
            "max.jobs.per.count "
            "max.jobs.per.submitted max.per.account.wall_clock min.priority_threshold priority")
        .lists("accounting flags max.tres.group.active max.tres.group.minutes "
               "max.tres.minutes.per.job "
               "max.tres.minutes.total max.tres.per.job max.tres.per.node max.tres.total")
        .take();
}

Value cluster_document(const Association& tie) {
    const std::string node(cut(host_name(), '.').first);
    return Tree()
        .set("name", tie.name)
        .set("nodes", node)
        .set("controller.host", node)
        .set("associations.root.account", "root")
        .set("associations.root.cluster", tie.name)
        .texts("associations.root.partition associations.root.user select_plugin")
        .zeros("associations.root.id controller.port rpc_version")
        .lists("flags tres")
        .take();
}

Value qos_document(const Association& tie) {
    return Tree()
        .set("name", tie.name)
        .set("description", tie.name)
        .set("id", 1)
        .limit("limits.max.wall_clock.per.job", whole_minutes(tie.most_time))
        .list("preempt.mode", {"DISABLED"})
        .zeros("limits.grace_time")
        .zero_numbers("priority usage_factor")
        .unlimited(
            "limits.factor limits.max.accruing.per.account limits.max.accruing.per.user "
            "limits.max.active_jobs.accruing limits.max.active_jobs.count "
            "limits.max.jobs.active_jobs.per.account limits.max.jobs.active_jobs.per.user "
            "limits.max.jobs.count limits.max.jobs.per.account limits.max.jobs.per.user "
            "limits.max.wall_clock.per.qos limits.min.priority_threshold preempt.exempt_time "
            "usage_threshold")
        .set("limits.factor.number", 0.0)
        .set("usage_factor.number", 1.0)
        .set("usage_threshold.number", 0.0)
        .lists("flags limits.max.tres.minutes.per.account limits.max.tres.minutes.per.job "
               "limits.max.tres.minutes.per.qos limits.max.tres.minutes.per.user "
               "limits.max.tres.minutes.total limits.max.tres.per.account limits.max.tres.per.job "
               "limits.max.tres.per.node limits.max.tres.per.user limits.max.tres.total "
               "limits.min.tres.per.job preempt.list")
        .take();
}

Value user_document(const Association& tie) {
    return Tree()
        .set("name", tie.user)
        .set("default.account", tie.account)
        .list("administrator_level", {"None"})
        .list("flags", {"NONE"})
        .texts("default.wckey old_name")
        .lists("associations coordinators wckeys")
        .take();
}

} // namespace corral::cli::slurm
