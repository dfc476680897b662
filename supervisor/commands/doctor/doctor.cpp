#include "supervisor/commands/doctor/doctor.hpp"

#include <fmt/core.h>

#include <csignal>
#include <cstdio>

#include "supervisor/commands/doctor/checks.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace bulkhead::doctor {
namespace {

using Kind = config::DeviceChoice::Kind;

/// What to compile for where there is no GPU to ask. Every supported toolkit knows it.
constexpr std::uint32_t kCommonCapability = 80;

std::string description_of(const ipc::DeviceInfo& info) {
  const std::string text = fmt::format("{}, {}", info.model, support::size_text(info.memory_bytes));
  return info.compute_capability == 0 ? text
                                      : fmt::format("{}, sm_{}, PCI {}", text, info.compute_capability, info.pci);
}

class Examination {
 public:
  int run(const config::DeviceChoice& choice) {
    const bool gpus_work = try_gpus(choice.ordinals);
    const bool cpu_workers_work = try_cpu();
    const Compiles compiles =
        try_compilers(reactor_, gpus_.empty() ? kCommonCapability : gpus_.front().info.compute_capability);
    show({compiles.host, compiles.nvrtc, compiles.nvcc, compiles.cache, try_sanitizer(reactor_)});
    show(try_xid_sources(gpus_));
    show({look_for_mps(), try_descriptors(), try_address_space()});

    const bool on_cpu = choice.kind == Kind::cpu || (choice.kind == Kind::automatic && no_driver_);
    const bool works = on_cpu ? cpu_workers_work && compiles.host.ok() : gpus_work;
    std::fputs(fmt::format("\nJobs {} run on {}.\n", works ? "can" : "cannot", on_cpu ? "cpu" : "cuda").c_str(),
               stdout);
    return works ? 0 : 3;
  }

  [[nodiscard]] int interruption() const { return reactor_.interruption(); }

 private:
  /// As they come, so that a step which hangs can be told from the ones before it.
  void show(const CheckResults& findings) const {
    if (interruption() != 0) throw std::runtime_error("interrupted");
    for (const CheckResult& finding : findings) {
      std::string lines = fmt::format("{:<6}{:<19}{}\n", finding.ok() ? "ok" : "lacks", finding.subject,
                                      support::printable(finding.text));
      if (!finding.ok()) lines += fmt::format("{:<25}-> {}\n", "", finding.remedy);
      std::fputs(lines.c_str(), stdout);
    }
    std::fflush(stdout);
  }

  bool try_devices(const std::vector<engine::DiscoveredDevice>& devices) {
    bool all_work = true;
    for (const engine::DiscoveredDevice& device : devices) {
      show({{"device", fmt::format("{}: {}", device.name, description_of(device.info))}});
      const CheckResult sharing = try_sharing(reactor_, device);
      show({sharing});
      all_work &= sharing.ok();
    }
    return all_work;
  }

  bool try_gpus(const std::vector<std::uint32_t>& ordinals) {
    try {
      const engine::Discovery found = engine::discover(reactor_, {Kind::cuda, ordinals});
      show({{"driver", "it offers CUDA " + found.driver}});
      gpus_ = found.devices;
    } catch (const engine::NoDriver& error) {
      no_driver_ = true;
      show({{"driver", error.cause,
             "install NVIDIA's driver, or give this container a GPU; --device cpu needs neither"}});
    } catch (const engine::NoDevice& error) {
      show(
          {{"driver", error.what(), "check that nvidia-smi works, and what CUDA_VISIBLE_DEVICES and --device select"}});
    }
    return !gpus_.empty() && try_devices(gpus_);
  }

  bool try_cpu() {
    std::vector<engine::DiscoveredDevice> devices;
    try {
      devices = engine::discover(reactor_, {Kind::cpu}).devices;
    } catch (const engine::NoDevice& error) {
      show({{"device", fmt::format("cpu: {}", error.what()), "see the limits below"}});
    }
    return !devices.empty() && try_devices(devices);
  }

  processes::Reactor reactor_;
  std::vector<engine::DiscoveredDevice> gpus_;
  bool no_driver_ = false;
};

}  // namespace

int examine(const config::DeviceChoice& choice) {
  Examination examination;
  try {
    return examination.run(choice);
  } catch (const std::runtime_error&) {
    if (examination.interruption() == 0) throw;
    return 128 + (examination.interruption() == SIGINT ? SIGINT : SIGTERM);
  }
}

}  // namespace bulkhead::doctor
