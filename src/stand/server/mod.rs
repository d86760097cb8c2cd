//! The web server that visitors fetch their models from. It has one thread, which waits for no phone.

mod address;
mod connections;
mod page;
mod routes;
#[cfg(test)]
mod tests;

use std::net::SocketAddr;
use std::sync::Arc;

use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::oneshot;

use super::links::Links;
use super::texts::Texts;
use crate::config::KioskSettings;
use crate::threads::Worker;
use crate::{Error, Result};
use address::Address;
use routes::Site;

const BACKLOG: u32 = 1024;
/// The system holds no more than this for a phone that has stopped reading.
const SEND_BUFFER_BYTES: u32 = 128 << 10;

/// Dropping it closes every connection.
pub struct Server {
    /// A link is this, a slash, and its token.
    pub base_url: String,
    site: Arc<Site>,
    _running: oneshot::Sender<()>,
    _thread: Worker,
}

impl Server {
    pub fn start(settings: &KioskSettings, texts: Texts) -> Result<Self> {
        let address = Address::of(settings)?;
        let cannot_listen = |cause: std::io::Error| {
            Error::Thread(format!(
                "cannot listen at {}: {cause}. `kiosk.share` needs an address of this machine, and a port that is free",
                address.socket
            ))
        };
        let runtime =
            tokio::runtime::Builder::new_current_thread().enable_all().build().map_err(cannot_listen)?;
        let listener = runtime.block_on(async { listen(address.socket) }).map_err(cannot_listen)?;
        let base_url = address.base_url(listener.local_addr().map_err(cannot_listen)?.port());

        let links = Links::of(settings);
        links.prepare()?;
        let site = Arc::new(Site::new(links, texts, settings));
        let served = site.clone();
        let (running, stopped) = oneshot::channel();
        let thread = Worker::spawn("server", move || {
            runtime.spawn(connections::serve(listener, served));
            let _ = runtime.block_on(stopped);
        })?;
        Ok(Self { base_url, site, _running: running, _thread: thread })
    }

    /// Call it when a link has been made.
    pub fn read_links(&self) {
        self.site.read_links();
    }
}

fn listen(address: SocketAddr) -> std::io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4() } else { TcpSocket::new_v6() }?;
    // Without this, a restart would wait for the last connections to time out. On Windows it means something else.
    socket.set_reuseaddr(cfg!(unix))?;
    socket.set_send_buffer_size(SEND_BUFFER_BYTES)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}
