//! What the window remembers from one run to the next.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::choices::{Form, Pane};
use crate::files;
use crate::render::Shading;

const MAX_RECENT: usize = 6;
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub is_light: bool,
    pub open: BTreeSet<Pane>,
    pub side_width: f32,
    pub surf_height: f32,
    pub form: Form,
    pub shading: Shading,
    /// The files that were last opened or saved, newest first.
    pub recent: Vec<PathBuf>,
}

impl Default for Memory {
    fn default() -> Self {
        Self {
            is_light: false,
            open: [Pane::Overlays, Pane::Inputs].into(),
            side_width: 300.0,
            surf_height: 280.0,
            form: Form::Mesh,
            shading: Shading::Colour,
            recent: Vec::new(),
        }
    }
}

impl Memory {
    pub fn usual_file() -> Option<PathBuf> {
        dirs::data_local_dir().map(|folder| folder.join("depthloom/window.json"))
    }

    pub fn is_open(&self, pane: Pane) -> bool {
        self.open.contains(&pane)
    }

    /// Puts a file first among the recent ones. A name that is not a file's, such as a demo's, is left out.
    pub fn note_opened(&mut self, name: &Path) {
        let Ok(path) = name.canonicalize() else { return };
        // JSON holds only Unicode.
        if path.to_str().is_none() {
            return;
        }
        self.recent.retain(|other| *other != path);
        self.recent.insert(0, path);
        self.recent.truncate(MAX_RECENT);
    }
}

/// The file that a `Memory` is kept in.
pub struct MemoryFile {
    path: PathBuf,
    contents: Memory,
}

impl MemoryFile {
    /// A file that cannot be read is not worth a complaint, so it counts as holding the defaults.
    pub fn open(path: PathBuf) -> Self {
        let bytes = files::read(&path, MAX_FILE_BYTES).unwrap_or_default();
        Self { path, contents: serde_json::from_slice(&bytes).unwrap_or_default() }
    }

    pub fn contents(&self) -> &Memory {
        &self.contents
    }

    /// Writes `memory`, unless the file holds it already.
    pub fn update(&mut self, memory: &Memory) -> crate::Result<()> {
        if self.contents == *memory {
            return Ok(());
        }
        self.contents = memory.clone();
        files::prepare_folder(files::folder_of(&self.path))?;
        files::write_atomically(&self.path, |out| Ok(serde_json::to_writer_pretty(out, memory)?))
    }
}
