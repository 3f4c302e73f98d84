use std::process::ExitCode;

fn main() -> ExitCode {
    dummy_snake::cli::main(std::env::args_os()).into()
}
