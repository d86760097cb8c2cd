//! What becomes of the model that is on show: a copy for the operator, a link for the visitor, or nothing.

use qrcodegen::{QrCode, QrCodeEcc};

use super::parcel::{Contents, Parcel};
use super::station::Station;
use crate::render::Renderer;
use crate::session::Command;
use crate::{Error, Result};

pub enum Takeaway {
    Nothing,
    /// A room is being closed for a printer.
    Closing,
    Packing(Parcel),
    Link {
        url: String,
        code: QrCode,
    },
    Failed(String),
}

impl Takeaway {
    pub fn begin(visitors: &Station, is_shared: bool) -> Self {
        if is_shared && visitors.snapshot.scan.solid.is_none() {
            visitors.send(Command::CloseKeepsake);
        }
        if is_shared || !visitors.config().settings.kiosk.keep_folder.is_empty() {
            Self::Closing
        } else {
            Self::Nothing
        }
    }

    pub fn is_busy(&self) -> bool {
        matches!(self, Self::Closing | Self::Packing(_))
    }

    /// A fault of the scanner's must not take a visitor's link away.
    pub fn needs_no_scanner(&self) -> bool {
        matches!(self, Self::Packing(_) | Self::Link { .. })
    }

    /// Takes the next step if it can. Links begin with `base_url`, if there are any.
    pub fn advance(&mut self, visitors: &Station, base_url: Option<&str>, pitch: f64, renderer: &Renderer) {
        let next = match self {
            Self::Closing => start_packing(visitors, base_url.is_some(), pitch, renderer),
            Self::Packing(parcel) => parcel.outcome().map(|token| match (token?, base_url) {
                (Some(token), Some(base_url)) => link_to(format!("{base_url}/{token}")),
                _ => Ok(Self::Nothing),
            }),
            _ => None,
        };
        if let Some(next) = next {
            *self = next.unwrap_or_else(|error| Self::Failed(error.to_string()));
        }
    }
}

fn start_packing(
    visitors: &Station,
    is_shared: bool,
    pitch: f64,
    renderer: &Renderer,
) -> Option<Result<Takeaway>> {
    let scan = &visitors.snapshot.scan;
    let settings = &visitors.config().settings;
    let solid = if is_shared { Some(scan.solid.clone()?) } else { None };
    let contents =
        Contents { keepsake: scan.keepsake.clone()?, solid, pitch, voxel_m: settings.volume.voxel_m };
    Some(Parcel::start(contents, settings.kiosk.clone(), renderer.clone()).map(Takeaway::Packing))
}

fn link_to(url: String) -> Result<Takeaway> {
    let code =
        QrCode::encode_text(&url, QrCodeEcc::Medium).map_err(|error| Error::Setting(error.to_string()))?;
    Ok(Takeaway::Link { url, code })
}
