//! A serde deserialiser for ROS 1's serialisation: little-endian fields with no padding, and a 32-bit count before
//! each string and variable array.
//!
//! This is our own code because ROS 1 does not use CDR, so the CDR crate cannot read it. With it, one set of
//! message types serves both versions of ROS. It knows only the kinds of field that those types have.

use serde::de::value::Error;
use serde::de::{Deserialize, DeserializeSeed, Deserializer, Error as _, SeqAccess, Visitor};

use crate::source::bytes::{Parsed, Reader};

/// Decodes the start of `bytes` as a `T`, and also returns the bytes after that.
pub fn from_bytes<'de, T: Deserialize<'de>>(bytes: &'de [u8]) -> Parsed<(T, &'de [u8])> {
    let mut reader = Reader::new(bytes);
    let value = T::deserialize(Field(&mut reader)).map_err(|error| error.to_string())?;
    Ok((value, reader.rest()))
}

/// Deserialises the next field of a message.
struct Field<'a, 'de>(&'a mut Reader<'de>);

impl<'de> Deserializer<'de> for Field<'_, 'de> {
    type Error = Error;

    fn deserialize_u8<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let [byte] = self.0.array().map_err(Error::custom)?;
        visitor.visit_u8(byte)
    }

    fn deserialize_u32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_u32(self.0.u32().map_err(Error::custom)?)
    }

    fn deserialize_f32<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_f32(self.0.f32().map_err(Error::custom)?)
    }

    fn deserialize_f64<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_f64(self.0.f64().map_err(Error::custom)?)
    }

    fn deserialize_bytes<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_borrowed_bytes(self.0.counted().map_err(Error::custom)?)
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let count = self.0.u32().map_err(Error::custom)?;
        self.deserialize_tuple(count as usize, visitor)
    }

    fn deserialize_tuple<V: Visitor<'de>>(self, count: usize, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_seq(Elements { reader: self.0, remaining: count })
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        name: &'static str,
        fields: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        // A ROS 1 header starts with a sequence number, which ROS 2 dropped.
        if name == "Header" {
            let _sequence = self.0.u32().map_err(Error::custom)?;
        }
        self.deserialize_tuple(fields.len(), visitor)
    }

    fn deserialize_any<V: Visitor<'de>>(self, _visitor: V) -> Result<V::Value, Error> {
        Err(Error::custom("a message has a kind of field that is not supported"))
    }

    serde::forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u16 u64 char str string byte_buf option unit unit_struct newtype_struct tuple_struct
        map enum identifier ignored_any
    }
}

/// The fields of a struct, or the elements of an array. It gives no size hint, so a damaged count cannot make
/// anything be allocated beyond what the message holds.
struct Elements<'a, 'de> {
    reader: &'a mut Reader<'de>,
    remaining: usize,
}

impl<'de> SeqAccess<'de> for Elements<'_, 'de> {
    type Error = Error;

    fn next_element_seed<T: DeserializeSeed<'de>>(&mut self, seed: T) -> Result<Option<T::Value>, Error> {
        if self.remaining == 0 {
            return Ok(None);
        }
        self.remaining -= 1;
        seed.deserialize(Field(self.reader)).map(Some)
    }
}
