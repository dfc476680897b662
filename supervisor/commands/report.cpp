#include <fcntl.h>

#include "supervisor/commands/folder_commands.hpp"
#include "supervisor/console/print.hpp"
#include "supervisor/reports/formats.hpp"

namespace bulkhead::commands {
namespace {

ReportFormat format_of(const ReportOptions& options) {
  if (options.format) return *options.format;
  const std::filesystem::path extension = options.file.extension();
  if (extension == ".html" || extension == ".htm") return ReportFormat::html;
  if (extension == ".csv") return ReportFormat::csv;
  return extension == ".xml" ? ReportFormat::junit : ReportFormat::text;
}

std::unique_ptr<reports::Report> make_report(ReportFormat format) {
  switch (format) {
    case ReportFormat::html: return reports::make_html_report();
    case ReportFormat::csv: return reports::make_csv_report();
    case ReportFormat::junit: return reports::make_junit_report();
    case ReportFormat::text: break;
  }
  return reports::make_text_report();
}

/// Written in place rather than renamed into place, because the path may be a pipe or a device.
os::Descriptor create(const std::filesystem::path& file) {
  const std::string what = "cannot write " + file.native();
  return os::checked(::open(file.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666), what.c_str());
}

}  // namespace

int write_report(const ReportOptions& options, Streams streams) {
  return catch_errors(streams, [&] {
    const ReportFormat format = format_of(options);
    const std::unique_ptr<reports::Report> report = make_report(format);
    reports::MergedRuns merged(options.runs);
    merged.read([&](const reports::RunView& run, const Result& result, bool replaced) {
      replaced ? report->add_replaced(run, result) : report->add(run, result);
    });

    const bool to_file = !options.file.empty() && options.file != "-";
    const os::Descriptor file = to_file ? create(options.file) : os::Descriptor();
    reports::BufferedOutput output =
        to_file ? reports::BufferedOutput(file.get(), options.file) : reports::BufferedOutput(streams.output);
    report->write(merged, output);
    output.flush();
    if (to_file || format != ReportFormat::text) {
      for (const std::string& gap : merged.gaps()) console::print_error(gap, streams.errors);
    }
    return 0;
  });
}

}  // namespace bulkhead::commands
