//! The IMU track. A block holds a run of samples, and has the time of the first.

use nalgebra::Vector3;

use super::matroska::{Block, Track};
use crate::geometry::{Imu, Pose, Reading};
use crate::source::bytes::{Bytes, Reader};

/// A sample is a 64-bit time and three floats for the accelerometer, then the same for the gyro.
const SAMPLE_BYTES: usize = 40;
/// Matroska counts a block's samples in one byte, and the table of their sizes takes less than they do.
const MAX_BLOCK_BYTES: u64 = 2 * 256 * SAMPLE_BYTES as u64;

pub struct Inertial {
    pub track: Track,
    pub accelerometer_from_depth: Option<Pose>,
    pub gyro_from_depth: Option<Pose>,
}

/// What one sensor read, in its own axes, and when by the device's clock.
struct Raw {
    time_ns: u64,
    value: Vector3<f64>,
}

fn take_raw(sample: &mut Reader) -> Option<Raw> {
    let time_ns = sample.u64().ok()?;
    Some(Raw {
        time_ns,
        value: Vector3::new(sample.f32().ok()?, sample.f32().ok()?, sample.f32().ok()?).cast(),
    })
}

impl Inertial {
    /// Returns `None` if the block is damaged.
    fn read(&self, file: &dyn Bytes, block: &Block) -> Option<Imu> {
        let range = block.data(file).ok().filter(|range| range.end - range.start <= MAX_BLOCK_BYTES)?;
        let data = file.range(&range).ok()?;
        // Several samples start with their count less one, and end the block however they are laced.
        let count = if data.len() == SAMPLE_BYTES { 1 } else { usize::from(*data.first()?) + 1 };
        let samples = &data[data.len().checked_sub(count * SAMPLE_BYTES)?..];
        // The file's times count from its start, and the samples' from when the device was switched on.
        let first_ns = Reader::new(samples).u64().ok()?;
        let reading = |raw: Raw, sensor_from_depth: Option<Pose>| {
            let stamp_s = block.stamp_s + (raw.time_ns as f64 - first_ns as f64) / 1e9;
            let value = sensor_from_depth?.inverse_transform_vector(&raw.value);
            value.norm().is_finite().then_some(Reading { stamp_s, value })
        };
        let mut imu = Imu::default();
        let mut samples = Reader::new(samples);
        for _ in 0..count {
            imu.accelerations.extend(reading(take_raw(&mut samples)?, self.accelerometer_from_depth));
            imu.rates.extend(reading(take_raw(&mut samples)?, self.gyro_from_depth));
        }
        Some(imu)
    }

    /// The place of the block that was current at `stamp_s`, or of the first.
    fn block_at(&self, stamp_s: f64) -> usize {
        self.track.blocks.partition_point(|block| block.stamp_s <= stamp_s).saturating_sub(1)
    }

    /// The last acceleration in the block that was current at `stamp_s`, in the depth camera's axes.
    pub fn acceleration_at(&self, file: &dyn Bytes, stamp_s: f64) -> Option<Vector3<f64>> {
        let imu = self.read(file, self.track.blocks.get(self.block_at(stamp_s))?)?;
        Some(imu.accelerations.last()?.value)
    }

    /// Returns `None` if the recording has no IMU track.
    pub fn between(&self, file: &dyn Bytes, from_s: f64, to_s: f64) -> Option<Imu> {
        let mut imu = Imu::default();
        for block in self.track.blocks.get(self.block_at(from_s)..=self.block_at(to_s))? {
            let Some(read) = self.read(file, block) else { continue };
            imu.rates.extend(read.rates);
            imu.accelerations.extend(read.accelerations);
        }
        for readings in [&mut imu.rates, &mut imu.accelerations] {
            readings.sort_by(|a, b| a.stamp_s.total_cmp(&b.stamp_s));
        }
        Some(imu.between(from_s, to_s))
    }
}
