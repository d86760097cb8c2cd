//! OpenNI's lossless packing of depth.
//!
//! After the first value, each is coded against the one before. A nibble up to 12 is a small fall, 13 is padding, and
//! 15 says that a larger change follows in whole bytes. A byte whose high nibble is 14 counts pairs of repeats.

use crate::source::bytes::{Parsed, Reader};

const PADDING: u8 = 13;
const REPEATS: u8 = 14;
const LARGER: u8 = 15;
/// A nibble or a byte of this value stands for no change.
const NIBBLE_ZERO: u16 = 6;
const BYTE_ZERO: u16 = 192;

/// Unpacks exactly `count` values. With `has_table`, they are indexes into a table of depths that comes first.
pub fn unpack(packed: &[u8], count: usize, has_table: bool) -> Parsed<Vec<u16>> {
    let mut reader = Reader::new(packed);
    if !has_table {
        return values(reader, count);
    }
    let table = (0..reader.u16()?).map(|_| reader.u16()).collect::<Parsed<Vec<u16>>>()?;
    let look_up = |index: u16| table.get(usize::from(index)).copied();
    let depths: Option<Vec<u16>> = values(reader, count)?.into_iter().map(look_up).collect();
    depths.ok_or_else(|| "its depth is not in its own table".into())
}

fn values(mut reader: Reader, count: usize) -> Parsed<Vec<u16>> {
    let mut last = reader.u16()?;
    let mut values = Vec::with_capacity(count);
    values.push(last);
    while values.len() <= count
        && let Ok([byte]) = reader.array()
    {
        let [high, low] = [byte >> 4, byte & 15];
        if high == REPEATS {
            values.extend(std::iter::repeat_n(last, 2 * usize::from(low)));
            continue;
        }
        if high != LARGER {
            last = last.wrapping_add(NIBBLE_ZERO).wrapping_sub(high.into());
            values.push(last);
        }
        match low {
            PADDING => continue,
            LARGER => last = after_larger_change(last, &mut reader)?,
            _ => last = last.wrapping_add(NIBBLE_ZERO).wrapping_sub(low.into()),
        }
        values.push(last);
    }
    if values.len() != count {
        return Err(format!("its depth does not unpack to {count} pixels"));
    }
    Ok(values)
}

/// A byte with its top bit set is a fall. Otherwise it and the next are the value itself, the high byte first.
fn after_larger_change(last: u16, reader: &mut Reader) -> Parsed<u16> {
    let [first] = reader.array()?;
    if first >= 0x80 {
        return Ok(last.wrapping_add(BYTE_ZERO).wrapping_sub(first.into()));
    }
    let [second] = reader.array()?;
    Ok(u16::from_be_bytes([first, second]))
}
