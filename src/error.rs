//! The library's error type. A message names the file or setting, the cause and what to do next.

use std::io;
use std::path::{Path, PathBuf};

/// A result whose error is Depthloom's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. The `Display` text is complete, and written for the user.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A file could not be read or written.
    #[error("cannot {action} {}: {cause}{}", path.display(), io_remedy(cause))]
    #[non_exhaustive]
    Io {
        /// What was being done, such as "read".
        action: &'static str,
        /// The file or folder.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// A source or a file in it is not what it should be.
    #[error("{}: {problem}", path.display())]
    #[non_exhaustive]
    Input {
        /// The file or folder.
        path: PathBuf,
        /// What is wrong, and the remedy.
        problem: String,
    },
    /// A setting is unknown, of the wrong type or out of range.
    #[error("{0}")]
    Setting(String),
    /// The images that were given for a frame, or their camera, cannot be right.
    #[error("{0}")]
    Frame(String),
    /// There is no usable OpenCL device, or it failed.
    #[error("{0}")]
    Device(String),
    /// The camera is missing, cannot be used, or failed.
    #[error("{0}")]
    Camera(String),
    /// A recording could not be continued. What it had until then is kept.
    #[error("{0}")]
    Recording(String),
    /// The user stopped the work, which left nothing half done.
    #[doc(hidden)]
    #[error("cancelled")]
    Cancelled,
    /// A thread could not start, or stopped on a bug.
    #[error("{0}")]
    Thread(String),
}

impl Error {
    pub(crate) fn input(path: impl AsRef<Path>, problem: impl Into<String>) -> Self {
        Self::Input { path: path.as_ref().to_owned(), problem: problem.into() }
    }

    /// Returns a function for `map_err`, which says what was being done to which file.
    pub(crate) fn io(action: &'static str, path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { action, path: path.to_owned(), cause }
    }
}

/// The sentence to add to the system's own words, if there is one that helps.
fn io_remedy(cause: &io::Error) -> &'static str {
    match cause.kind() {
        io::ErrorKind::NotFound => ". Check the path, or restore the file",
        io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => {
            ". Check the permissions, or use another folder"
        }
        io::ErrorKind::AlreadyExists => ". Use another name; nothing was overwritten",
        io::ErrorKind::StorageFull => ". Free some space, or use another disk",
        _ => "",
    }
}

impl From<ocl_core::Error> for Error {
    fn from(error: ocl_core::Error) -> Self {
        use ocl_core::Status::{
            CL_MEM_OBJECT_ALLOCATION_FAILURE, CL_OUT_OF_HOST_MEMORY, CL_OUT_OF_RESOURCES,
        };
        let Some(status) = error.api_status() else {
            return Self::Device(format!("OpenCL failed: {error}"));
        };
        Self::Device(match status {
            CL_MEM_OBJECT_ALLOCATION_FAILURE | CL_OUT_OF_HOST_MEMORY | CL_OUT_OF_RESOURCES => format!(
                "the OpenCL device ran out of resources ({status:?}). Use a larger --voxel, or lower \
                 volume.device_budget_mb"
            ),
            _ => format!("OpenCL failed with {status:?}. Try another --device, or a newer driver"),
        })
    }
}
