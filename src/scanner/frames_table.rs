//! `frames.csv`: what became of every frame.

use std::io::{self, Write};

use crate::Grade;
use crate::map::{Atlas, Journal};
use crate::outputs::FRAMES_HEADER;

pub const FRAMES_FILE: &str = "frames.csv";

/// Fragments are numbered as their files are, from 1 for the largest.
pub fn encode(atlas: &Atlas, journal: &Journal, out: &mut dyn Write) -> io::Result<()> {
    let fragments = atlas.fragments();
    let number_of = |step: usize| {
        let fragment = atlas.fragment_of(&atlas.path[step]);
        1 + fragments.iter().take_while(|&&other| other != fragment).count()
    };
    writeln!(out, "{FRAMES_HEADER}")?;
    // Of the frames in a saved scan of version 1, only the tracked ones are known, and not how well.
    let first_noted = journal.entries.iter().find_map(|entry| entry.step).unwrap_or(atlas.path.len());
    for step in 0..first_noted {
        writeln!(out, "{:.6},tracked,{},,", atlas.path[step].stamp_s, number_of(step))?;
    }
    for entry in &journal.entries {
        let Some(step) = entry.step else {
            writeln!(out, "{:.6},lost,,,", entry.stamp_s)?;
            continue;
        };
        let grade = if entry.grade == Grade::Good { "good" } else { "poor" };
        let uncertain = u8::from(entry.is_uncertain);
        writeln!(out, "{:.6},{grade},{},{:.5},{uncertain}", entry.stamp_s, number_of(step), entry.sigma_m)?;
    }
    Ok(())
}
