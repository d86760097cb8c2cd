//! `depthloom manual`: the man pages and shell completions, for packagers.

use std::path::PathBuf;

use clap_complete::Shell;

use crate::{Error, files};

#[derive(clap::Args)]
pub struct Arguments {
    /// The folder to write them in
    folder: PathBuf,
}

pub fn run(Arguments { folder }: &Arguments, mut command: clap::Command) -> anyhow::Result<()> {
    files::prepare_folder(folder)?;
    for shell in [Shell::Bash, Shell::Zsh, Shell::Fish] {
        clap_complete::generate_to(shell, &mut command, "depthloom", folder)
            .map_err(Error::io("write in", folder))?;
    }
    Ok(clap_mangen::generate_to(command, folder).map_err(Error::io("write in", folder))?)
}
