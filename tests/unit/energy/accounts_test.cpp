// A job's share: the formula, and the files between a keeper's Account and the service's Ledger.
#include "energy/ledger.h"
#include "fixtures.h"

#include <fcntl.h>

namespace corral::energy {
namespace {

const std::string gpu = "0000:3b:00.0";

Tariff tariff_of(Usec from, Usec until, double watts, double gpu_watts = 0) {
    Tariff tariff;
    tariff.from = from;
    tariff.until = until;
    tariff.source = "xcc";
    tariff.node_watts = watts;
    tariff.cpus = 4;
    if (gpu_watts > 0)
        tariff.gpus.push_back({gpu, gpu_watts});
    return tariff;
}

TEST(EnergyShare, IsCpuTimeAndItsOwnGpu) {
    const Tariff tariff = tariff_of(10s, 20s, 700, 300);
    const auto share = [&](std::vector<std::string> gpus, Usec cpu) {
        const Opening opening{"1", 0, "", std::move(gpus), 10s};
        Balance balance = Balance::of(opening);
        charge(balance, opening, tariff, 20s, cpu);
        return figures_of(balance);
    };
    const Figures plain = share({}, 20s);
    EXPECT_EQ(plain.joules, 2000);
    EXPECT_EQ(plain.node_joules, 7000);
    EXPECT_EQ(plain.gap, 0s);
    EXPECT_EQ(plain.gpu_joules, std::nullopt);
    const Figures holder = share({gpu}, 10s);
    EXPECT_EQ(holder.joules, 1000 + 3000);
    EXPECT_EQ(holder.gpu_joules, 3000);
}

TEST(EnergyShare, OfASharedCardGoesByTheSizeOfTheShares) {
    Tariff tariff = tariff_of(10s, 20s, 300, 300);
    const auto joules = [&](double all, double own) {
        Opening opening{"1", 0, "", {gpu}, 10s};
        opening.gpu_weight = own;
        tariff.gpus[0].jobs = all;
        Balance balance = Balance::of(opening);
        charge(balance, opening, tariff, 20s, 0s);
        return figures_of(balance).gpu_joules;
    };
    EXPECT_EQ(joules(4096, 1024), 750);
    EXPECT_EQ(joules(1, 1024), 3000) << "the service has yet to see it";
}

TEST(EnergyShare, NamesEachSourceAndReportsTheRestAsAGap) {
    const Opening opening{"1", 0, "", {}, 10s};
    Balance balance = Balance::of(opening);
    Tariff tariff = tariff_of(10s, 20s, 400);
    charge(balance, opening, tariff, 25s, 15s);
    tariff = tariff_of(25s, 30s, 200);
    tariff.source = "rapl";
    charge(balance, opening, tariff, 30s, 20s);
    const Figures figures = figures_of(balance);
    EXPECT_EQ(figures.joules, 1000 + 250);
    EXPECT_EQ(figures.gap, 5s);
    EXPECT_EQ(figures.source, "xcc,rapl");
}

class EnergyBooks : public testing::Test {
protected:
    EnergyBooks() { paths.runtime = tree.path() + "/corral"; }

    Directory books() const { return Directory::create(books_path(paths), 0755); }
    std::vector<std::string> entries() const {
        return Directory(books().path_of("accounts")).list();
    }

    void start_service() {
        ledger.emplace(books().make_child("accounts", 0700), faults);
        if (books().has("statement"))
            ledger->restore(Statement(books().path()));
    }

    void use_cpu(const std::string& id, Usec cpu) const {
        tree.write(id + "/cpu.stat", format("usage_usec {}\nuser_usec 0\n", cpu.count()));
    }

    Account open(const std::string& id, std::vector<std::string> gpus = {}) const {
        use_cpu(id, 0s);
        return {paths, id, 1000, tree.path() + "/" + id, std::move(gpus)};
    }

    /// Files an account whose times the test controls.
    void file(const std::string& id, std::vector<std::string> gpus = {}) const {
        use_cpu(id, 0s);
        const Opening opening{id, 1000, tree.path() + "/" + id, std::move(gpus), 10s};
        tree.write("corral-energy/accounts/" + opening.key(), encode_entry(opening));
    }

    void settle(Tariff measured) {
        Tariff outlook = measured;
        outlook.from = measured.until;
        outlook.until = measured.until + 1h;
        jobs += ledger->settle(measured, outlook, 4);
        Statement::write(books(), outlook, "", ledger->balances());
    }

    /// On the real clock, at 400 W: 100 J for each second of CPU time.
    void settle_now() {
        const Usec now = monotonic_now();
        settle(tariff_of(std::exchange(settled, now), now, 400));
    }

    TemporaryTree tree;
    Paths paths{Mode::System};
    FaultLog faults{{"00000000000000000000000000000000", Priority::Info}};
    std::optional<Ledger> ledger;
    Usec settled = monotonic_now();
    double jobs = 0;
};

TEST_F(EnergyBooks, TheHolderOfAWholeNodePaysAllThatNoOtherJobDoesFromItsStart) {
    start_service();
    Opening holder{"1", 1000, tree.path() + "/1", {}, 10s};
    holder.parts.emplace();
    use_cpu("1", 0s);
    tree.write("corral-energy/accounts/" + holder.key(), encode_entry(holder));
    settle(tariff_of(10s, 20s, 400));
    EXPECT_EQ(jobs, 0);
    holder.whole_node = true;
    tree.write("corral-energy/accounts/" + holder.key(), encode_entry(holder));
    file("2");
    use_cpu("2", 20s);
    settle(tariff_of(20s, 30s, 400));
    EXPECT_DOUBLE_EQ(jobs, 8000);
    EXPECT_NEAR(ledger->reports().at(1).joules.value(), 1000, 20);
}

TEST_F(EnergyBooks, IdleHoldersPayForTheirCpusAndTogetherNoMoreThanTheNodeDrew) {
    start_service();
    const auto hold = [this](const std::string& id, double share, Usec since) {
        Opening holder{id, 1000, tree.path() + "/" + id, {}, since};
        holder.parts.emplace();
        holder.held = share;
        use_cpu(id, 0s);
        tree.write("corral-energy/accounts/" + holder.key(), encode_entry(holder));
    };
    hold("1", 79.0 / 80, 10s);
    settle(tariff_of(10s, 20s, 400));
    EXPECT_DOUBLE_EQ(jobs, 3950);
    hold("2", 0.5, 20s);
    settle(tariff_of(20s, 30s, 400));
    EXPECT_NEAR(jobs, 3950 + 4000, 1e-6);
}

TEST_F(EnergyBooks, AJobInPartsKeepsTheCpuTimeOfAPartThatHasGone) {
    start_service();
    settle_now();
    use_cpu("1", 1h); // Not the tasks', so it does not count.
    Opening opening{"1", 1000, tree.path() + "/1", {}};
    opening.parts = {tree.path() + "/step"};
    Account job(paths, opening);
    use_cpu("step", 10us);
    EXPECT_NEAR(read_interim(paths, job.opening()).joules.value(), 0.001, 1e-5);
    opening.parts = {tree.path() + "/gone"};
    opening.ended_cpu = 20us;
    job.amend(opening);
    settle_now();
    EXPECT_NEAR(job.close().joules.value(), 0.002, 1e-5);
}

TEST_F(EnergyBooks, WithoutAServiceAllIsNullAndNothingIsLeft) {
    Account account = open("1");
    EXPECT_EQ(account.watts(), std::nullopt);
    EXPECT_EQ(to_value(account.close()), to_value(Figures()));
    EXPECT_FALSE(Directory::open_if_exists(books_path(paths)));
}

TEST_F(EnergyBooks, AJobTooShortToBeSeenGetsAFigureAndIsBookedOnce) {
    start_service();
    settle_now();
    Account job = open("1");
    Account step = open("1.0");
    use_cpu("1", 20us);
    use_cpu("1.0", 10us);
    EXPECT_EQ(step.close().joules, 0.001);
    EXPECT_EQ(job.close().joules, 0.002);
    settle_now();
    settle_now();
    EXPECT_DOUBLE_EQ(jobs, 0.002);
    EXPECT_THAT(entries(), ElementsAre());
}

TEST_F(EnergyBooks, ARestartNeitherLosesNorRepeatsACharge) {
    start_service();
    Account job = open("1");
    use_cpu("1", 10us);
    settle_now();
    EXPECT_GT(job.watts().value(), 0);
    use_cpu("1", 30us);
    EXPECT_EQ(job.close().joules, 0.003);
    start_service();
    settle_now();
    EXPECT_NEAR(jobs, 0.003, 1e-9);
    EXPECT_EQ(ledger->balances().size(), 0);
}

TEST_F(EnergyBooks, AnOddCgroupGivesNull) {
    start_service();
    settle_now();
    Account job = open("1");
    tree.write("1/cpu.stat", "usage_usec lots\n");
    const Figures figures = job.close();
    EXPECT_EQ(figures.joules, std::nullopt);
    EXPECT_GT(figures.node_joules.value(), 0);
}

TEST_F(EnergyBooks, ADamagedStatementGivesNull) {
    start_service();
    Account job = open("1");
    settle_now();
    std::filesystem::resize_file(books().path_of("statement"), 100);
    EXPECT_EQ(job.close().joules, std::nullopt);
    EXPECT_THAT(entries(), ElementsAre());
}

TEST_F(EnergyBooks, ClearsUpAfterAKeeperThatDied) {
    start_service();
    open("1");
    tree.write("corral-energy/accounts/2@5", "cut short");
    settle_now();
    tree.write("1/cpu.stat", "");
    settle_now();
    settle_now();
    EXPECT_THAT(entries(), ElementsAre());
    EXPECT_EQ(ledger->balances().size(), 0);
}

TEST_F(EnergyBooks, SharesNeverExceedTheNode) {
    start_service();
    for (const char* id : {"1", "1.0", "1.1"})
        file(id, {gpu});
    file("2");
    // Two threads of every core are busy, and two steps share one GPU.
    use_cpu("1", 60s);
    use_cpu("1.0", 30s);
    use_cpu("1.1", 30s);
    use_cpu("2", 20s);
    settle(tariff_of(10s, 20s, 700, 300));
    std::vector<double> joules;
    for (const AccountReport& report : ledger->reports())
        joules.push_back(report.joules.value());
    EXPECT_THAT(joules, ElementsAre(6000, 3000, 3000, 1000));
    EXPECT_EQ(jobs, 7000);
}

TEST_F(EnergyBooks, SharesACardByTheNumberOfPartsHeld) {
    start_service();
    file("1", {gpu, gpu});
    file("2", {gpu});
    settle(tariff_of(10s, 20s, 700, 300));
    EXPECT_EQ(ledger->reports().at(0).joules, 2000);
    EXPECT_EQ(ledger->reports().at(1).joules, 1000);
}

TEST_F(EnergyBooks, RefusesAccountsPastItsLimitAndSaysSo) {
    start_service();
    use_cpu("shared", 0s);
    const Directory accounts = books().make_child("accounts", 0700);
    for (size_t id = 0; id <= most_accounts; ++id) {
        const Opening opening{std::to_string(id), 1000, tree.path() + "/shared", {}, 10s};
        write_all(accounts.open(opening.key(), O_WRONLY | O_CREAT).get(), encode_entry(opening));
    }
    settle(tariff_of(10s, 20s, 400));
    EXPECT_EQ(ledger->balances().size(), most_accounts);
    EXPECT_THAT(faults.active().at("the ledger").message, HasSubstr("more than 16384"));
}

TEST_F(EnergyBooks, FindsEachBalanceAmongMany) {
    start_service();
    for (int id = 1; id <= 30; ++id) {
        file(std::to_string(id));
        use_cpu(std::to_string(id), id * 10ms);
    }
    settle(tariff_of(10s, 20s, 400));
    const Statement statement(books().path());
    for (int id = 1; id <= 30; ++id)
        EXPECT_NEAR(statement.find(format("{}@10000000", id)).value().joules, id, 1e-9);
    EXPECT_FALSE(statement.find("31@10000000"));
}

} // namespace
} // namespace corral::energy
