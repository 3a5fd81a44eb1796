use std::process::ExitCode;

fn main() -> ExitCode {
    // A closed pipe ends the process quietly, as it does any other filter.
    sigpipe::reset();
    xtl::cli::run(std::env::args_os().skip(1), xtl::Host::standard()).into()
}
