// Finding GPUs in trees that follow the drivers' files, and naming them to their runtimes.
#include "base/fields.h"
#include "base/text.h"
#include "fixtures.h"
#include "gpus/inventory.h"
#include "keeper/step/environment.h"

namespace corral {
namespace {

struct GpuTree : testing::Test {
    /// Each has the numbers of /dev/null.
    void drm_node(const std::string& name, const std::string& uevent) const {
        tree.write("sys/class/drm/" + name + "/device/uevent", uevent);
        tree.write("dev/dri/by-path/.keep", "");
        std::filesystem::create_symlink("/dev/null", tree.path() + "/dev/dri/" + name);
    }

    void kfd_node(int number, int render_minor, uint64_t location) const {
        const std::string node = format("sys/class/kfd/kfd/topology/nodes/{}/", number);
        tree.write(node + "gpu_id", format("{}\n", 5000 + number));
        tree.write(node + "properties",
                   format("cpu_cores_count 0\nsimd_count 152\nsimd_id_base 2147487744\n"
                          "gfx_target_version 90402\nlocation_id {}\ndomain 0\n"
                          "drm_render_minor {}\nunique_id {}\n",
                          location, render_minor, 0xabc0 + number));
        tree.write(node + "mem_banks/0/properties", "heap_type 1\nsize_in_bytes 25769803776\n");
    }

    void process(int pid, const std::string& cgroup, int gpu_id, int64_t bytes) const {
        tree.write(format("proc/{}/cgroup", pid), "0::" + cgroup + "\n");
        tree.write(format("proc/{}/status", pid), "Name:\tpython\nUid:\t1001\t1001\t1001\t1001\n");
        tree.write(format("sys/class/kfd/kfd/proc/{}/vram_{}", pid, gpu_id), format("{}\n", bytes));
    }

    GpuInventory take(const std::vector<std::string>& excluded = {}) const {
        GpuSurvey survey;
        survey_nvidia(survey, tree.path(), false);
        survey_amd(survey, tree.path());
        tree.write(gpu_survey_path, to_json(to_value(survey)));
        return take_gpu_inventory(excluded, tree.path());
    }

    static std::vector<std::string> lines(const std::vector<Gpu>& gpus) {
        std::vector<std::string> all;
        all.reserve(gpus.size());
        for (const Gpu& gpu : gpus)
            all.push_back(join(words(format("{} {} {} {} {} {}", gpu.name, gpu.pci_address,
                                            gpu.near_cpus, gpu.model.value_or(""),
                                            gpu.uuid.value_or(""), gpu.withheld.value_or(""))),
                               " "));
        return all;
    }

    TemporaryTree tree;
};

TEST_F(GpuTree, KnowsACardByItsDeviceFileUntilItIsSurveyed) {
    for (const char* name : {"nvidia10", "nvidia2", "nvidiactl", "nvidia-uvm"})
        tree.write(format("dev/{}", name), "");
    tree.write("proc/driver/nvidia/gpus/0000:3b:00.0/information",
               "Model: \t\t Tesla T4\nGPU UUID: \t GPU-8c\nDevice Minor: \t 2\n");
    tree.write("sys/bus/pci/devices/0000:3b:00.0/local_cpulist", "8-15\n");
    drm_node("renderD129", "DRIVER=amdgpu\nPCI_SLOT_NAME=0000:c1:00.0\n");
    tree.write(gpu_survey_path, "{damaged");
    EXPECT_THAT(lines(take_gpu_inventory({}, tree.path()).offered),
                ElementsAre("nvidia2", "nvidia10", "renderD129 0000:c1:00.0"));
    EXPECT_THAT(lines(take().offered), ElementsAre("nvidia2 0000:3b:00.0 8-15 Tesla T4 GPU-8c",
                                                   "nvidia10", "renderD129 0000:c1:00.0"));
}

TEST_F(GpuTree, WithholdsASplitCardWhoseInstancesAreUnknown) {
    tree.write("proc/driver/nvidia/gpus/0000:3b:00.0/information", "Device Minor: \t 0\n");
    tree.write("proc/driver/nvidia/capabilities/gpu0/mig/gi1/access", "DeviceFileMinor: 12\n");
    EXPECT_THAT(lines(take().withheld), ElementsAre(HasSubstr("its MIG instances are unknown")));
}

TEST_F(GpuTree, FindsThePartitionsOfAnMi300AndWhoUsesThem) {
    tree.write("sys/class/kfd/kfd/topology/nodes/0/properties",
               "cpu_cores_count 64\nsimd_count 0\ndrm_render_minor 0\n");
    const std::string device = "sys/bus/pci/devices/0000:1b:00.0/";
    tree.write(device + "product_name", "AMD Instinct MI300X OAM\n");
    tree.write(device + "current_compute_partition", "CPX\n");
    tree.write(device + "local_cpulist", "0-7\n");
    drm_node("card0", "DRIVER=ast\n");
    drm_node("renderD128", "DRIVER=amdgpu\nPCI_SLOT_NAME=0000:1b:00.0\n");
    for (const char* name : {"renderD129", "renderD130", "renderD131"})
        drm_node(name, "MODALIAS=platform:amdgpu_xcp_0\n");
    kfd_node(1, 128, 0x1b00);
    kfd_node(2, 129, 0x1b01);
    kfd_node(3, 130, 0x1b00 | 2U << 28);
    process(70, "/user.slice/user-1001.slice/session-3.scope", 5002, 4096);
    process(71, "/user.slice/user-1001.slice/session-3.scope", 5001, 0);
    process(72, "/corral.slice/corral-4.slice/corral-4-0.scope/tasks/0", 5001, 4096);
    process(73, "/system.slice/slurmstepd.scope/job_9/step_0/user/task_0", 5001, 4096);

    const GpuInventory inventory = take();
    const std::string same =
        " 0000:1b:00.0 0-7 AMD Instinct MI300X OAM gfx942 CPX GPU-000000000000abc";
    EXPECT_THAT(lines(inventory.offered),
                ElementsAre("renderD128" + same + "1", "renderD129" + same + "2",
                            "renderD130" + same + "3"));
    EXPECT_EQ(inventory.offered.at(2).memory, gibibyte * 24);
    EXPECT_EQ(to_json(to_value(inventory.outsiders)),
              R"([{"gpu":"renderD129","pid":70,"uid":1001,"memory_bytes":67108864}])");
    ASSERT_EQ(inventory.displays.size(), 1);
    EXPECT_EQ(inventory.displays[0].path, "/dev/dri/card0");

    EXPECT_EQ(take({"00000000:1B:00.0"}).withheld.size(), 3);
    const GpuInventory fewer = take({"/dev/dri/renderD128", "GPU-000000000000abc2", "0"});
    EXPECT_THAT(lines(fewer.offered), ElementsAre(HasSubstr("renderD130")));
    EXPECT_THAT(fewer.unknown_names, ElementsAre("0"));
}

TEST(GpuTypes, AreWordsOfTheModel) {
    const auto is = [](const char* model, const char* type) {
        return is_of_type({.name = "", .model = model}, type);
    };
    for (const char* type : {"a100", "A100", "a100_80gb", "nvidia_a100-sxm4-80gb", "nvidia"})
        EXPECT_TRUE(is("NVIDIA A100-SXM4-80GB", type)) << type;
    for (const char* type : {"a10", "100", "a100_40gb", "amd"})
        EXPECT_FALSE(is("NVIDIA A100-SXM4-80GB", type)) << type;
    EXPECT_TRUE(is("NVIDIA GeForce RTX 2080 Ti", "rtx2080ti"));
    EXPECT_TRUE(is("NVIDIA H100 80GB HBM3 MIG 1g.10gb", "1g.10gb"));
    EXPECT_FALSE(is("NVIDIA H100 80GB HBM3 MIG 1g.20gb", "1g.10gb"));
}

TEST(GpuPolicy, LeavesJobsTheDisplaysOfOtherMakes) {
    const Gpu gpu{.name = "renderD129", .vendor = GpuVendor::Amd, .nodes = {{"", 226, 129}}};
    const auto allowed = devices_allowed({gpu}, {}, {{"", 226, 128}});
    EXPECT_THAT(allowed, testing::Contains("/dev/char/226:128"));
    EXPECT_THAT(allowed,
                testing::Each(testing::Not(testing::AnyOf("char-226", "/dev/char/226:129"))));
}

TEST(GpuPolicy, LetsAJobWithoutGpusCountThem) {
    const auto allowed = devices_allowed({{.name = "nvidia0", .nodes = {{"", 195, 0}}}}, {}, {});
    EXPECT_THAT(allowed, testing::Contains("/dev/char/195:255"));
    EXPECT_THAT(allowed, testing::Not(testing::Contains("/dev/char/195:0")));
}

TEST(GpuSamples, GiveAShareItsOwnProcessesAndAWholeCardAll) {
    const std::vector<Gpu> gpus{{.name = "a"}};
    GpuSample sample{{},
                     {{{"a", 90, gibibyte * 7},
                       {{{1, gibibyte, 30, "/4.slice/tasks"},
                         {2, gibibyte, 20, "/4.slice"},
                         {3, gibibyte * 4, 40, "/4.slice2"}}}}}};
    const auto seen = [&](const std::optional<std::string>& cgroup) {
        const GpuUse use = sample.use_of(gpus, cgroup).at(0);
        return std::pair(use.percent, use.memory);
    };
    EXPECT_THAT(seen("/4.slice"), testing::Pair(50, gibibyte * 2));
    EXPECT_THAT(seen("/5.slice"), testing::Pair(0, Bytes(0)));
    EXPECT_THAT(seen(std::nullopt), testing::Pair(90, gibibyte * 7));
    // Where only the card's use is known, a neighbour's work is not taken for its own.
    sample.cards[0].processes->at(0).percent.reset();
    EXPECT_THAT(seen("/4.slice"), testing::Pair(std::nullopt, gibibyte * 2));
    sample.cards[0].processes->pop_back();
    EXPECT_THAT(seen("/4.slice"), testing::Pair(90, gibibyte * 2));
    sample.cards.clear();
    EXPECT_THAT(seen("/4.slice"), testing::Pair(std::nullopt, std::nullopt));
}

TEST(GpuVariables, FollowRocmsOwnOrder) {
    Grant job;
    job.gpus = {{.name = "renderD128", .vendor = GpuVendor::Amd, .kfd_node = 10},
                {.name = "renderD129", .vendor = GpuVendor::Amd, .kfd_node = 9}};
    Grant step;
    step.gpus = {job.gpus[0]};
    EXPECT_THAT(
        gpu_variables(step, job),
        ElementsAre("ROCR_VISIBLE_DEVICES=1", "HIP_VISIBLE_DEVICES=0", "CORRAL_GPU_UUIDS="));
}

} // namespace
} // namespace corral
