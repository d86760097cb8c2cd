//! A WebSocket to one address, on which no call waits for long.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{TcpStream, ToSocketAddrs};
use std::time::{Duration, Instant};

use tungstenite::client::{ClientRequestBuilder, client_with_config};
use tungstenite::error::{CapacityError, ProtocolError};
use tungstenite::protocol::WebSocketConfig;
use tungstenite::{Error, HandshakeError, Message, WebSocket};

use super::address::Address;
use crate::source::bytes::Parsed;

/// Each generation of bridge refuses the other's name, so both are offered.
const PROTOCOLS: [&str; 2] = ["foxglove.sdk.v1", "foxglove.websocket.v1"];
/// This holds the largest image that can be scanned, uncompressed.
const MAX_MESSAGE_BYTES: usize = 65 << 20;
const MAX_UNSENT_BYTES: usize = 1 << 20;
/// A read comes back within about this long, even from a server that sends a byte now and then.
const SLICE: Duration = Duration::from_millis(50);
const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);
const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(4);

struct Sliced {
    stream: TcpStream,
    until: Instant,
}

/// Windows reports a timeout under another name than the one that the WebSocket library can resume from.
fn resumable(outcome: io::Result<usize>) -> io::Result<usize> {
    match outcome {
        Err(error) if matches!(error.kind(), ErrorKind::TimedOut | ErrorKind::Interrupted) => {
            Err(ErrorKind::WouldBlock.into())
        }
        other => other,
    }
}

impl Read for Sliced {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if Instant::now() > self.until {
            self.until = Instant::now() + SLICE;
            return Err(ErrorKind::WouldBlock.into());
        }
        resumable(self.stream.read(buffer))
    }
}

impl Write for Sliced {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        resumable(self.stream.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        self.stream.flush()
    }
}

fn reach(address: &Address) -> io::Result<Sliced> {
    let mut outcome = Err(ErrorKind::NotFound.into());
    for candidate in (address.host.as_str(), address.port).to_socket_addrs()? {
        outcome = TcpStream::connect_timeout(&candidate, CONNECT_TIMEOUT);
        if outcome.is_ok() {
            break;
        }
    }
    let stream = outcome?;
    stream.set_read_timeout(Some(SLICE))?;
    stream.set_write_timeout(Some(SLICE))?;
    stream.set_nodelay(true)?;
    Ok(Sliced { stream, until: Instant::now() + SLICE })
}

pub struct Socket(WebSocket<Sliced>);

impl Socket {
    /// It follows no redirection and uses no proxy. Returns `None` if it is called off.
    pub fn connect(address: &Address, is_called_off: &dyn Fn() -> bool) -> Parsed<Option<Self>> {
        let stream = reach(address).map_err(|error| {
            format!("nothing answers there: {error}. Start foxglove_bridge, and check the address")
        })?;
        let uri = address.url.parse().map_err(|error| format!("{error}"))?;
        let request = PROTOCOLS
            .into_iter()
            .fold(ClientRequestBuilder::new(uri), ClientRequestBuilder::with_sub_protocol);
        let config = WebSocketConfig::default()
            .max_message_size(Some(MAX_MESSAGE_BYTES))
            .max_frame_size(Some(MAX_MESSAGE_BYTES))
            .max_write_buffer_size(MAX_UNSENT_BYTES);
        let deadline = Instant::now() + HANDSHAKE_TIMEOUT;
        let mut outcome = client_with_config(request, stream, Some(config));
        loop {
            outcome = match outcome {
                Ok((socket, _)) => return Ok(Some(Self(socket))),
                Err(HandshakeError::Failure(error)) => {
                    return Err(format!(
                        "what answers there is no Foxglove bridge ({error}). Check the port; rosbridge does not serve"
                    ));
                }
                Err(_) if is_called_off() => return Ok(None),
                Err(_) if Instant::now() > deadline => {
                    return Err("it takes the connection, but does not answer. Restart the bridge".into());
                }
                Err(HandshakeError::Interrupted(waiting)) => waiting.handshake(),
            };
        }
    }

    /// Returns `None` if no whole message has come yet.
    pub fn receive(&mut self) -> Parsed<Option<Message>> {
        self.0.get_mut().until = Instant::now() + SLICE;
        unless_waiting(self.0.read())
    }

    /// What cannot be sent now goes with a later call.
    pub fn send(&mut self, text: String) -> Parsed<()> {
        unless_waiting(self.0.send(Message::text(text)))?;
        Ok(())
    }
}

impl Drop for Socket {
    /// Without a farewell, the bridge logs an error.
    fn drop(&mut self) {
        let _ = self.0.close(None);
    }
}

fn unless_waiting<T>(outcome: tungstenite::Result<T>) -> Parsed<Option<T>> {
    match outcome {
        Ok(value) => Ok(Some(value)),
        Err(Error::Io(error)) if error.kind() == ErrorKind::WouldBlock => Ok(None),
        Err(
            Error::Io(_)
            | Error::ConnectionClosed
            | Error::AlreadyClosed
            | Error::Protocol(ProtocolError::ResetWithoutClosingHandshake),
        ) => Err("the bridge has closed the connection".into()),
        Err(Error::Capacity(CapacityError::MessageTooLong { .. })) => {
            Err(format!("the bridge sent a message past the limit of {} MiB", MAX_MESSAGE_BYTES >> 20))
        }
        Err(error) => Err(format!("the bridge sent nonsense ({error})")),
    }
}
