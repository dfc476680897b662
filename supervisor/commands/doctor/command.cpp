#include "supervisor/commands/doctor/command.hpp"

#include <fmt/core.h>

#include <csignal>

#include "supervisor/commands/doctor/checks.hpp"
#include "support/os/files.hpp"
#include "support/text.hpp"
#include "support/units.hpp"

namespace bulkhead::doctor {
namespace {

using Kind = config::DeviceChoice::Kind;

/// The compute capability to compile for when there is no GPU. Every supported toolkit knows it.
constexpr std::uint32_t kCommonCapability = 80;

std::string description_of(const ipc::DeviceInfo& info) {
  const std::string text = fmt::format("{}, {}", info.model, support::size_text(info.memory_bytes));
  return info.compute_capability == 0 ? text
                                      : fmt::format("{}, sm_{}, PCI {}", text, info.compute_capability, info.pci);
}

class Doctor {
 public:
  int run(const config::DeviceChoice& choice) {
    const bool gpus_work = check_gpus(choice.ordinals);
    const bool cpu_workers_work = check_cpu();
    const CompilerChecks compilers =
        check_compilers(reactor_, gpus_.empty() ? kCommonCapability : gpus_.front().info.compute_capability);
    show({compilers.host, compilers.nvrtc, compilers.nvcc, compilers.cache, check_sanitizer(reactor_)});
    show(check_xid_sources(gpus_));
    show({check_mps(), check_descriptors(), check_address_space()});

    const bool on_cpu = choice.kind == Kind::cpu || (choice.kind == Kind::automatic && no_driver_);
    const bool works = on_cpu ? cpu_workers_work && compilers.host.ok() : gpus_work;
    os::write_stream(STDOUT_FILENO,
                     fmt::format("\nJobs {} run on {}.\n", works ? "can" : "cannot", on_cpu ? "cpu" : "cuda"));
    return works ? 0 : 3;
  }

  [[nodiscard]] int interruption() const { return reactor_.interruption(); }

 private:
  /// Prints results at once, so that the user can see which check hangs.
  void show(const CheckResults& results) const {
    if (interruption() != 0) throw std::runtime_error("interrupted");
    for (const CheckResult& result : results) {
      std::string lines =
          fmt::format("{:<6}{:<19}{}\n", result.ok() ? "ok" : "lacks", result.subject, support::printable(result.text));
      if (!result.ok()) lines += fmt::format("{:<25}-> {}\n", "", result.remedy);
      os::write_stream(STDOUT_FILENO, lines);
    }
  }

  bool check_devices(const std::vector<engine::DiscoveredDevice>& devices) {
    bool all_work = true;
    for (const engine::DiscoveredDevice& device : devices) {
      show({{"device", fmt::format("{}: {}", device.name, description_of(device.info))}});
      const CheckResult sharing = check_sharing(reactor_, device);
      show({sharing});
      all_work &= sharing.ok();
    }
    return all_work;
  }

  bool check_gpus(const std::vector<std::uint32_t>& ordinals) {
    try {
      const engine::Discovery found = engine::discover(reactor_, {Kind::cuda, ordinals});
      show({{"driver", "it supports CUDA " + found.driver}});
      gpus_ = found.devices;
    } catch (const engine::NoDriver& error) {
      no_driver_ = true;
      show({{"driver", error.cause,
             "install NVIDIA's driver, or give this container a GPU; --device cpu needs neither"}});
    } catch (const engine::NoDevice& error) {
      show(
          {{"driver", error.what(), "check that nvidia-smi works, and what CUDA_VISIBLE_DEVICES and --device select"}});
    }
    return !gpus_.empty() && check_devices(gpus_);
  }

  bool check_cpu() {
    std::vector<engine::DiscoveredDevice> devices;
    try {
      devices = engine::discover(reactor_, {Kind::cpu}).devices;
    } catch (const engine::NoDevice& error) {
      show({{"device", fmt::format("cpu: {}", error.what()), "see the limits below"}});
    }
    return !devices.empty() && check_devices(devices);
  }

  processes::Reactor reactor_;
  std::vector<engine::DiscoveredDevice> gpus_;
  bool no_driver_ = false;
};

}  // namespace

int doctor_command(const config::DeviceChoice& choice) {
  Doctor doctor;
  try {
    return doctor.run(choice);
  } catch (const std::runtime_error&) {
    if (doctor.interruption() == 0) throw;
    return 128 + (doctor.interruption() == SIGINT ? SIGINT : SIGTERM);
  }
}

}  // namespace bulkhead::doctor
