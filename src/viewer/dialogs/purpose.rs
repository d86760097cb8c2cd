//! What a path can be asked for, with the words, the suggested name and the warning that go with each purpose.

use std::path::{Path, PathBuf};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Purpose {
    Open,
    /// A desktop's dialog chooses either files or folders, so opening a folder is a purpose of its own.
    OpenFolder,
    Join,
    Save,
    Record,
    Screenshot,
    Turntable,
    ExportModel {
        extension: &'static str,
    },
    ExportResults,
}

impl Purpose {
    pub fn title(self) -> &'static str {
        match self {
            Self::Open => "Open a recording or a saved scan",
            Self::OpenFolder => "Open a folder of images",
            Self::Join => "Join a saved scan to this one",
            Self::Save => "Save the scan",
            Self::Record => "Record the frames",
            Self::Screenshot => "Save a screenshot",
            Self::Turntable => "Save a turntable",
            Self::ExportModel { .. } => "Export the model",
            Self::ExportResults => "Export the results",
        }
    }

    pub fn about(self) -> &'static str {
        match self {
            Self::Open | Self::OpenFolder => {
                "A folder of images, a .bag, .db3, .mcap, .mkv or .oni file, or a .dlscan. Undo brings back what is here now."
            }
            Self::Join => "A .dlscan file that shows some of the same place. It is not changed.",
            Self::Save => "Keeps everything, your edits too, so that you can go on later.",
            Self::Record => "Writes depth and colour to an MCAP file, which ROS 2 and Foxglove open too.",
            Self::Screenshot => "The whole window, as a PNG image.",
            Self::Turntable => "One turn of the mesh from the present view, as a GIF animation.",
            Self::ExportModel { .. } => "Writes it with all that you did under Finish.",
            Self::ExportResults => "Writes mesh.ply, cloud.ply, trajectory.txt and report.json.",
        }
    }

    /// The label of the field that the path is typed in.
    pub fn field(self) -> &'static str {
        match self {
            Self::Open => "File or folder",
            Self::OpenFolder | Self::ExportResults => "Folder",
            _ => "File",
        }
    }

    /// The text of the button that accepts the path.
    pub fn button(self) -> &'static str {
        match self {
            Self::Open | Self::OpenFolder => "Open",
            Self::Save | Self::Screenshot | Self::Turntable => "Save",
            Self::Join => "Join",
            Self::Record => "Record",
            Self::ExportModel { .. } => "Export",
            Self::ExportResults => "Export",
        }
    }

    /// The extension of the file that is written, if the path is of one.
    pub fn extension(self) -> Option<&'static str> {
        match self {
            Self::Open | Self::OpenFolder | Self::Join | Self::ExportResults => None,
            Self::Save => Some("dlscan"),
            Self::Record => Some("mcap"),
            Self::Screenshot => Some("png"),
            Self::Turntable => Some("gif"),
            Self::ExportModel { extension } => Some(extension),
        }
    }

    /// Gives the usual extension to a name that has none.
    pub fn complete(self, path: &Path) -> PathBuf {
        match self.extension() {
            Some(extension) if path.extension().is_none() => path.with_extension(extension),
            _ => path.to_owned(),
        }
    }

    /// What the user should know before using `path`.
    pub fn warning(self, path: &Path) -> Option<&'static str> {
        match self {
            Self::Open | Self::OpenFolder | Self::Join => {
                (!path.exists()).then_some("There is no such file or folder.")
            }
            Self::Record => path.exists().then_some("That file exists, and will not be overwritten."),
            Self::ExportResults => {
                path.join("mesh.ply").exists().then_some("This replaces the results in that folder.")
            }
            _ => path.exists().then_some("This replaces that file."),
        }
    }

    /// The first numbered name in `folder` that calls for no warning. There is none for opening.
    pub fn suggested_name(self, folder: &Path) -> Option<PathBuf> {
        let stem = match self {
            Self::Open | Self::OpenFolder | Self::Join => return None,
            Self::Save | Self::ExportResults => "scan",
            Self::Record => "recording",
            Self::Screenshot => "screenshot",
            Self::Turntable => "turntable",
            Self::ExportModel { .. } => "model",
        };
        (1..1000)
            .map(|number| self.complete(Path::new(&format!("{stem}-{number}"))))
            .find(|name| self.warning(&folder.join(name)).is_none())
    }
}
