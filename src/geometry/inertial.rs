//! What a gyro and an accelerometer read.

use nalgebra::Vector3;

/// One reading, in the depth camera's axes and on the depth images' clock.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Reading {
    pub stamp_s: f64,
    pub value: Vector3<f64>,
}

/// Readings in the order of their times. Either list can be empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Imu {
    /// How fast the camera turns, in radians a second, right-handed about each of its axes.
    pub rates: Vec<Reading>,
    /// In metres a second squared. At rest this is 1 g upwards.
    pub accelerations: Vec<Reading>,
}

impl Imu {
    pub fn is_empty(&self) -> bool {
        self.rates.is_empty() && self.accelerations.is_empty()
    }

    /// The readings after `from_s`, up to and including `to_s`.
    pub fn between(&self, from_s: f64, to_s: f64) -> Self {
        let cut = |readings: &[Reading]| {
            let later = &readings[readings.partition_point(|reading| reading.stamp_s <= from_s)..];
            later[..later.partition_point(|reading| reading.stamp_s <= to_s)].to_vec()
        };
        Self { rates: cut(&self.rates), accelerations: cut(&self.accelerations) }
    }
}
