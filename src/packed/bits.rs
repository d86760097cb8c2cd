//! A binary arithmetic coder. Saved scans depend on its every step, so it is the project's own and must not change.

/// A chance is counted in this many bits.
const CHANCE_BITS: u32 = 16;
/// A chance follows at most about this many of the last bits.
const MAX_MEMORY: u8 = 120;
/// Neither value of a bit is ever taken to be less likely than this.
const MIN_CHANCE: u16 = 32;

/// How likely the next bit of some kind is to be set, by those that came before it.
#[derive(Clone, Copy)]
pub struct Chance {
    set: u16,
    seen: u8,
}

impl Default for Chance {
    fn default() -> Self {
        Self { set: 1 << (CHANCE_BITS - 1), seen: 0 }
    }
}

/// After `seen` bits, the next moves a chance by this share of the way, in units of 2^-16.
const RATES: [u16; MAX_MEMORY as usize + 1] = {
    let mut rates = [0; MAX_MEMORY as usize + 1];
    let mut seen = 0;
    while seen < rates.len() {
        rates[seen] = (65535 / (seen + 2)) as u16;
        seen += 1;
    }
    rates
};

impl Chance {
    fn learn(&mut self, bit: bool) {
        let goal = if bit { u16::MAX - MIN_CHANCE } else { MIN_CHANCE };
        let way = i64::from(goal) - i64::from(self.set);
        let step = (way * i64::from(RATES[usize::from(self.seen)])) >> 16;
        self.set = (i64::from(self.set) + step) as u16;
        self.seen = MAX_MEMORY.min(self.seen + 1);
    }
}

/// The numbers from `low` to `high` that the bytes from here on can be.
struct Interval {
    low: u32,
    high: u32,
}

impl Interval {
    const WHOLE: Self = Self { low: 0, high: u32::MAX };

    /// The numbers up to this one stand for a bit that is set.
    fn split(&self, chance: &Chance) -> u32 {
        self.low + ((u64::from(self.high - self.low) * u64::from(chance.set)) >> CHANCE_BITS) as u32
    }

    fn narrow(&mut self, split: u32, bit: bool) {
        if bit {
            self.high = split;
        } else {
            self.low = split + 1;
        }
    }

    /// Takes the first byte off, if all the numbers share it.
    fn shift(&mut self) -> Option<u8> {
        let [first, ..] = self.low.to_be_bytes();
        if (self.low ^ self.high) >> 24 != 0 {
            return None;
        }
        self.low <<= 8;
        self.high = self.high << 8 | 255;
        Some(first)
    }
}

/// One model of the data serves for writing and for reading through this.
pub trait Coder {
    /// Writes `bit`, or ignores it and reads one. Returns the bit that is in the stream.
    fn code(&mut self, bit: bool, chance: &mut Chance) -> bool;
}

pub struct Writer {
    interval: Interval,
    bytes: Vec<u8>,
}

impl Writer {
    pub fn after(bytes: Vec<u8>) -> Self {
        Self { interval: Interval::WHOLE, bytes }
    }

    pub fn finish(mut self) -> Vec<u8> {
        self.bytes.extend(self.interval.low.to_be_bytes());
        self.bytes
    }
}

impl Coder for Writer {
    #[inline]
    fn code(&mut self, bit: bool, chance: &mut Chance) -> bool {
        self.interval.narrow(self.interval.split(chance), bit);
        chance.learn(bit);
        while let Some(byte) = self.interval.shift() {
            self.bytes.push(byte);
        }
        bit
    }
}

pub struct Reader<'a> {
    interval: Interval,
    /// The four bytes before `next`.
    number: u32,
    bytes: &'a [u8],
    next: usize,
}

impl<'a> Reader<'a> {
    pub fn new(bytes: &'a [u8]) -> Option<Self> {
        Some(Self {
            interval: Interval::WHOLE,
            number: u32::from_be_bytes(*bytes.first_chunk()?),
            bytes,
            next: 4,
        })
    }

    /// Whether exactly all of the bytes have been read.
    pub fn is_at_end(&self) -> bool {
        self.next == self.bytes.len()
    }
}

impl Coder for Reader<'_> {
    #[inline]
    fn code(&mut self, _: bool, chance: &mut Chance) -> bool {
        let split = self.interval.split(chance);
        let bit = self.number <= split;
        self.interval.narrow(split, bit);
        chance.learn(bit);
        while self.interval.shift().is_some() {
            self.number = self.number << 8 | u32::from(self.bytes.get(self.next).copied().unwrap_or(0));
            self.next += 1;
        }
        bit
    }
}
