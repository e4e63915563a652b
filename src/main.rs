//! The program. Its command line is in `cli`.

fn main() -> std::process::ExitCode {
    nosqlsh::internal::main()
}
