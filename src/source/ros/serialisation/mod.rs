//! Turning bytes into messages and back. ROS 2 uses CDR, and ROS 1 has a serialisation of its own.

mod ros1;
#[cfg(test)]
mod tests;

use std::io::{self, Read};

use byteorder::{BigEndian, LittleEndian};
use serde::{Deserialize, Serialize};

use crate::source::bytes::{MAX_PIECE_BYTES, Parsed, TOO_SHORT};

const ZSTD_MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";
/// A CDR message starts with two bytes that say it is little-endian, and two bytes of options.
const CDR_PREFIX: [u8; 4] = [0, 1, 0, 0];
/// A big-endian message starts with these two bytes instead.
const BIG_ENDIAN_CDR: [u8; 2] = [0, 0];

#[derive(Clone, Copy, PartialEq)]
pub enum Serialisation {
    Ros1,
    Cdr,
}

impl Serialisation {
    pub fn named(name: &str) -> Option<Self> {
        match name {
            "ros1" => Some(Self::Ros1),
            "cdr" => Some(Self::Cdr),
            _ => None,
        }
    }
}

/// A message from a bag that has not been decoded yet.
pub struct Message {
    serialisation: Serialisation,
    bytes: Vec<u8>,
}

impl Message {
    pub fn new(serialisation: Serialisation, mut bytes: Vec<u8>) -> Parsed<Self> {
        if serialisation == Serialisation::Cdr {
            // `ros2 bag record --compression-mode message` packs each message by itself.
            if bytes.starts_with(ZSTD_MAGIC) {
                bytes =
                    unpack(&bytes).map_err(|error| format!("a compressed message is damaged: {error}"))?;
            }
            let is_plain_cdr = bytes.starts_with(&CDR_PREFIX[..2]) || bytes.starts_with(&BIG_ENDIAN_CDR);
            if bytes.len() < CDR_PREFIX.len() || !is_plain_cdr {
                return Err("a message is damaged, or in a kind of CDR that is not supported".into());
            }
        }
        Ok(Self { serialisation, bytes })
    }

    /// Decodes the start of the message as a `T`, whose byte arrays borrow from it.
    pub fn decode<'a, T: Deserialize<'a>>(&'a self) -> Parsed<T> {
        let (value, _) = self.decode_with_rest()?;
        Ok(value)
    }

    /// Decodes the start of the message as a `T`, and also returns the bytes after that.
    pub fn decode_with_rest<'a, T: Deserialize<'a>>(&'a self) -> Parsed<(T, &'a [u8])> {
        match self.serialisation {
            Serialisation::Ros1 => ros1::from_bytes(&self.bytes),
            Serialisation::Cdr => {
                let body = &self.bytes[CDR_PREFIX.len()..];
                let decoded = if self.bytes.starts_with(&BIG_ENDIAN_CDR) {
                    cdr_encoding::from_bytes::<T, BigEndian>(body)
                } else {
                    cdr_encoding::from_bytes::<T, LittleEndian>(body)
                };
                match decoded {
                    Ok((value, length)) => Ok((value, &body[length..])),
                    Err(cdr_encoding::Error::Eof) => Err(TOO_SHORT.into()),
                    Err(error) => Err(error.to_string()),
                }
            }
        }
    }
}

fn unpack(packed: &[u8]) -> io::Result<Vec<u8>> {
    let mut unpacked = Vec::new();
    zstd::Decoder::with_buffer(packed)?.take(MAX_PIECE_BYTES).read_to_end(&mut unpacked)?;
    Ok(unpacked)
}

/// Encodes a message in little-endian CDR.
pub fn encode_cdr(message: &impl Serialize) -> io::Result<Vec<u8>> {
    let mut bytes = CDR_PREFIX.to_vec();
    cdr_encoding::to_writer::<_, LittleEndian, _>(&mut bytes, message).map_err(io::Error::other)?;
    Ok(bytes)
}
