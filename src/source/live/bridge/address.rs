//! A bridge's address, as the user gives it.

use tungstenite::http::Uri;

use crate::{Error, Result};

/// A Foxglove bridge listens here unless it is told otherwise.
const USUAL_PORT: u16 = 8765;

/// Whether a source is meant as a bridge's address, rightly spelt or not.
pub fn is_address(name: &str) -> bool {
    let scheme = name.trim().split_once("://").map(|(scheme, _)| scheme.to_lowercase());
    matches!(scheme.as_deref(), Some("ws" | "wss"))
}

#[derive(Clone, Debug, PartialEq)]
pub struct Address {
    pub host: String,
    pub port: u16,
    /// This is the whole address, with its port.
    pub url: String,
}

impl Address {
    pub fn parse(name: &str) -> Result<Self> {
        let refusal = |problem: &str| Error::input(name, problem);
        let malformed =
            || refusal("this is no address of a bridge. Give ws://HOST:PORT, such as ws://robot.local:8765");
        let uri: Uri = name.trim().parse().map_err(|_| malformed())?;
        if uri.scheme_str().is_some_and(|scheme| scheme.eq_ignore_ascii_case("wss")) {
            return Err(refusal(
                "encrypted connections are not supported. Forward the bridge's port with `ssh -L 8765:localhost:8765 \
                 HOST`, and give ws://localhost:8765",
            ));
        }
        let authority = uri.authority().ok_or_else(malformed)?;
        let host = authority.host();
        let port =
            match authority.as_str().strip_prefix(host).filter(|_| !host.is_empty()).ok_or_else(malformed)? {
                "" => USUAL_PORT,
                rest => rest.strip_prefix(':').and_then(|port| port.parse().ok()).ok_or_else(malformed)?,
            };
        let path = uri.path_and_query().map_or("", |path| path.as_str());
        let url = format!("ws://{host}:{port}{}", if path == "/" { "" } else { path });
        Ok(Self { host: host.trim_matches(['[', ']']).into(), port, url })
    }
}
