//! What the window remembers from one run to the next.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::model_view::Form;
use crate::files;
use crate::render::Shading;

const MAX_RECENT: usize = 6;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Pane {
    Overlays,
    Inputs,
    Surf,
    Tracking,
    Performance,
    Settings,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Memory {
    pub is_light: bool,
    pub open: BTreeSet<Pane>,
    pub side_width: f32,
    pub surf_height: f32,
    pub form: Form,
    pub shading: Shading,
    /// Newest first.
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

    /// A layout that cannot be read is not worth a complaint.
    pub fn load(path: &Path) -> Option<Self> {
        serde_json::from_slice(&files::read(path, 1 << 20).ok()?).ok()
    }

    pub fn save(&self, path: &Path) -> crate::Result<()> {
        files::prepare_folder(files::folder_of(path))?;
        files::write_atomically(path, |out| Ok(serde_json::to_writer_pretty(out, self)?))
    }

    pub fn note_opened(&mut self, name: &Path) {
        // JSON holds only Unicode.
        if let Some(path) = name.canonicalize().ok().filter(|path| path.to_str().is_some()) {
            self.recent.retain(|other| *other != path);
            self.recent.insert(0, path);
            self.recent.truncate(MAX_RECENT);
        }
    }
}
