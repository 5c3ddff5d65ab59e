//! The `mandat` command.

fn main() -> std::process::ExitCode {
    mandat_cli::run(std::env::args_os()).into()
}
