#include "supervisor/commands/serve.hpp"

#include "supervisor/serving/server.hpp"

namespace bulkhead::commands {

int serve_command(const ServeOptions& options) {
  engine::prepare_process();
  const config::Settings settings = engine::settings_of({}, options);
  // Clients may connect at once. Their requests are read after the devices have been discovered.
  serving::ListeningSocket listener(options.socket);
  engine::Session session(options, settings);
  if (session.interrupted()) return session.interrupted()->status;
  session.layout().served = true;

  serving::Server server(listener, session.reactor(), session.layout(), options.until_eof);
  server.open(session.open({.config = options.socket, .served = true}, {}, server));
  const int status = session.run(server.source()).status;
  server.deliver();
  return status;
}

}  // namespace bulkhead::commands
