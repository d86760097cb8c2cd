//! Other programs, and the pictures that they make.

use std::path::Path;
use std::process::Command;

/// `.ci/run` installs these, so there a missing one is a failure.
pub fn has(program: &str, argument: &str) -> bool {
    let is_there = Command::new(program).arg(argument).output().is_ok();
    assert!(is_there || std::env::var_os("CI").is_none(), "{program} is not installed");
    if !is_there {
        std::io::Write::write_all(
            &mut std::io::stderr(),
            format!("SKIPPED: {program} is not installed\n").as_bytes(),
        )
        .unwrap();
    }
    is_there
}

pub fn pixels(path: &Path) -> Vec<[u8; 3]> {
    let mut reader =
        png::Decoder::new(std::io::Cursor::new(std::fs::read(path).unwrap())).read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let samples = reader.next_frame(&mut bytes).unwrap().color_type.samples();
    bytes.chunks(samples).map(|pixel| [pixel[0], pixel[1], pixel[2]]).collect()
}
