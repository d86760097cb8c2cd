//! Where the server listens, and how its links begin.

use std::net::{SocketAddr, ToSocketAddrs};

use hyper::Uri;

use crate::config::KioskSettings;
use crate::{Error, Result};

/// A longer beginning would make the QR code too fine to read from a step away.
const MAX_URL_BYTES: usize = 150;

pub struct Address {
    pub socket: SocketAddr,
    given_url: Option<String>,
}

impl Address {
    pub fn of(settings: &KioskSettings) -> Result<Self> {
        let share = settings.share.trim();
        let bare = share.trim_start_matches("http://").trim_end_matches('/');
        let Some(socket) = bare.to_socket_addrs().ok().and_then(|all| all.min_by_key(SocketAddr::is_ipv6))
        else {
            return Err(Error::Setting(format!(
                "`kiosk.share` must be this machine's address and a port, such as 192.168.1.20:8080, not \"{share}\""
            )));
        };
        let url = settings.share_url.trim().trim_end_matches('/');
        if url.is_empty() && socket.ip().is_unspecified() {
            return Err(Error::Setting(format!(
                "a phone cannot open {socket}. Give `kiosk.share` this machine's own address, or say in \
                 `kiosk.share_url` how phones reach it"
            )));
        }
        let given_url = if url.is_empty() { None } else { Some(checked_url(url)?) };
        Ok(Self { socket, given_url })
    }

    /// `port` is the one that was bound, which the system chooses if it was given as 0.
    pub fn base_url(&self, port: u16) -> String {
        self.given_url
            .clone()
            .unwrap_or_else(|| format!("http://{}", SocketAddr::new(self.socket.ip(), port)))
    }
}

fn checked_url(given: &str) -> Result<String> {
    let url = if given.contains("://") { given.to_owned() } else { format!("http://{given}") };
    let is_for_a_browser =
        |uri: Uri| matches!(uri.scheme_str(), Some("http" | "https")) && uri.host().is_some();
    if url.len() > MAX_URL_BYTES || url.contains(['?', '#']) || !url.parse().is_ok_and(is_for_a_browser) {
        return Err(Error::Setting(format!(
            "`kiosk.share_url` must be like http://stand.example:8080, with no ? or #, and at most {MAX_URL_BYTES} \
             characters, not \"{given}\""
        )));
    }
    Ok(url)
}
