//! The `depthloom` command.

fn main() -> std::process::ExitCode {
    depthloom::run_command_line()
}
