//! Depth in about a third of the bytes of the quick form, still without loss, for saved scans.
//!
//! A camera gives few different values, so each pixel becomes its value's rank among those in the image. The rank is
//! predicted from the pixels before it, and the difference is coded by how the pixels around it differ.

use super::bits::{Chance, Coder, Reader, Writer};

/// A zstd frame, which the quick form is, never starts so.
const MAGIC: &[u8] = b"DLD1";
const VALUES: usize = 1 << 16;
/// The rank of 0, which is no depth.
const HOLE: i32 = 0;
/// Three differences between neighbours in five steps, one in three, and whether each of two is a hole.
const SURROUNDINGS: usize = 5 * 5 * 5 * 3 * 2 * 2;
/// A difference has at most this many bits.
const MAX_BITS: usize = 16;
/// How rough the surroundings are is told in this many steps.
const ROUGHNESSES: usize = 12;

pub fn is_dense(packed: &[u8]) -> bool {
    packed.starts_with(MAGIC)
}

/// The chances of a pixel's first few bits.
#[derive(Clone, Copy, Default)]
struct Surrounded {
    is_predicted: Chance,
    is_hole: Chance,
    is_lower: Chance,
    is_further: Chance,
}

struct Model {
    surrounded: Vec<Surrounded>,
    has_more_bits: [[Chance; MAX_BITS]; ROUGHNESSES],
    bits: [[Chance; MAX_BITS]; MAX_BITS],
    /// The last rank that was no hole.
    last: i32,
}

/// The ranks to the left, two to the left, above, and to either side of that.
struct Neighbours {
    left: i32,
    far_left: i32,
    above: i32,
    above_left: i32,
    above_right: i32,
}

impl Neighbours {
    fn predicted(&self) -> i32 {
        let Self { left, above, above_left, .. } = *self;
        (left + above - above_left).max(left.min(above)).min(left.max(above))
    }

    fn surroundings(&self) -> usize {
        let Self { left, far_left, above, above_left, above_right } = *self;
        let steps = [above_right - above, above - above_left, above_left - left];
        let shape = steps.iter().fold(0, |index, step| 5 * index + step.clamp(&-2, &2) + 2);
        let holes = 2 * i32::from(left == HOLE) + i32::from(above == HOLE);
        (4 * (3 * shape + (left - far_left).signum() + 1) + holes) as usize
    }

    fn roughness(&self) -> usize {
        let Self { left, above, above_left, above_right, .. } = *self;
        let sum = above_right.abs_diff(above) + above.abs_diff(above_left) + above_left.abs_diff(left);
        ((sum + 1).ilog2() as usize).min(ROUGHNESSES - 1)
    }
}

impl Model {
    /// Codes a number from 1 on: how many bits follow its first, and then those.
    fn code_size(&mut self, coder: &mut impl Coder, size: u32, roughness: usize) -> i32 {
        let length = size.max(1).ilog2() as usize;
        let mut count = 0;
        while count + 1 < MAX_BITS && coder.code(count < length, &mut self.has_more_bits[roughness][count]) {
            count += 1;
        }
        let mut coded = 1;
        for place in (0..count).rev() {
            coded = 2 * coded + i32::from(coder.code(size >> place & 1 == 1, &mut self.bits[count][place]));
        }
        coded
    }

    #[inline]
    fn code_rank(&mut self, coder: &mut impl Coder, rank: i32, around: &Neighbours) -> i32 {
        let predicted = around.predicted();
        let chances = &mut self.surrounded[around.surroundings()];
        if coder.code(rank == predicted, &mut chances.is_predicted) {
            return predicted;
        }
        if predicted != HOLE && coder.code(rank == HOLE, &mut chances.is_hole) {
            return HOLE;
        }
        // Beside a hole the prediction is worth little, and a neighbour may be exactly right.
        let is_beside_hole = around.left == HOLE || around.above == HOLE;
        let mut near = [around.left, around.above, around.above_right, around.above_left].into_iter();
        let base =
            if is_beside_hole { near.find(|&rank| rank != HOLE).unwrap_or(self.last) } else { predicted };
        let is_lower = coder.code(rank < base, &mut chances.is_lower);
        let least = i32::from(is_lower || base == predicted);
        let beyond = rank.abs_diff(base).saturating_sub(least as u32);
        let mut size = least;
        if coder.code(beyond > 0, &mut chances.is_further) {
            size += self.code_size(coder, beyond, around.roughness());
        }
        if is_lower { base - size } else { base + size }
    }
}

/// Codes the rows of `ranks`, or replaces them with those that are read. Returns `None` for a rank past `count`.
fn code_ranks(coder: &mut impl Coder, ranks: &mut [u16], width: usize, count: usize) -> Option<()> {
    let mut model = Model {
        surrounded: vec![Surrounded::default(); SURROUNDINGS],
        has_more_bits: Default::default(),
        bits: Default::default(),
        last: HOLE,
    };
    // The row above has a hole at each end.
    let mut row_above = vec![0; width + 2];
    for row in ranks.chunks_mut(width) {
        let mut before = [HOLE; 2];
        for (rank, above) in row.iter_mut().zip(row_above.windows(3)) {
            let [above_left, above, above_right] = [above[0], above[1], above[2]].map(i32::from);
            let around = Neighbours { left: before[0], far_left: before[1], above, above_left, above_right };
            let coded = model.code_rank(coder, i32::from(*rank), &around);
            if !(0..count as i32).contains(&coded) {
                return None;
            }
            if coded != HOLE {
                model.last = coded;
            }
            *rank = coded as u16;
            before = [coded, before[0]];
        }
        row_above[1..=width].copy_from_slice(row);
    }
    Some(())
}

/// Codes which values the image has, or reads that. Returns them in rising order, from 0 on.
fn code_values(coder: &mut impl Coder, is_there: &[bool]) -> Vec<u16> {
    let mut chances = [Chance::default(); 64];
    let mut values = vec![0];
    let mut gap = 0;
    for value in 1..=u16::MAX {
        // The gaps between values change slowly, so one as long as the last is likely to end.
        let since = i32::from(value - values[values.len() - 1]);
        if coder
            .code(is_there[usize::from(value)], &mut chances[((since - gap).clamp(-32, 31) + 32) as usize])
        {
            values.push(value);
            gap = since;
        }
    }
    values
}

pub fn pack(pixels: &[u16], width: usize) -> Vec<u8> {
    let mut is_there = vec![false; VALUES];
    for &value in pixels {
        is_there[usize::from(value)] = true;
    }
    let mut writer = Writer::after(MAGIC.to_vec());
    let values = code_values(&mut writer, &is_there);
    let mut rank_of = vec![0; VALUES];
    for (rank, &value) in values.iter().enumerate() {
        rank_of[usize::from(value)] = rank as u16;
    }
    let mut ranks: Vec<u16> = pixels.iter().map(|&value| rank_of[usize::from(value)]).collect();
    code_ranks(&mut writer, &mut ranks, width, values.len());
    writer.finish()
}

/// Returns `None` unless `packed` holds exactly one image of this size.
pub fn unpack(packed: &[u8], [width, height]: [usize; 2]) -> Option<Vec<u16>> {
    let mut reader = Reader::new(packed.strip_prefix(MAGIC)?)?;
    let values = code_values(&mut reader, &vec![false; VALUES]);
    let mut pixels = vec![0; width * height];
    code_ranks(&mut reader, &mut pixels, width, values.len())?;
    for pixel in &mut pixels {
        *pixel = values[usize::from(*pixel)];
    }
    reader.is_at_end().then_some(pixels)
}
