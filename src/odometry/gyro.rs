//! The camera's turn by a gyro, whose bias and delay are learnt from the turns that the depth shows.

#[cfg(test)]
mod tests;

use nalgebra::{Matrix3, Matrix3x4, Matrix4, UnitQuaternion, Vector3, Vector4};

use crate::geometry::Reading;

/// Readings are kept for this long, which is as long as a lost camera's turn is followed.
const MEMORY_S: f64 = 5.0;
/// The first and last readings hold for this long. No turn is given across a gap of twice this.
const MAX_HOLD_S: f64 = 0.06;
/// One sigma of the turn after a second, in radians, and of its scale and its axes, as a share of the turn.
const NOISE: f64 = 0.003;
const SCALE_SIGMA: f64 = 0.015;
/// One sigma of the bias, in radians a second, and of the delay, before anything is known.
const BIAS_SIGMA: f64 = 0.02;
const DELAY_SIGMA_S: f64 = 0.015;
/// The bias wanders by this much in a second.
const BIAS_WALK: f64 = 2e-4;
/// Turns are compared over at least this long, so that a bias stands out from the depth's noise.
const WINDOW_S: f64 = 0.3;
/// A window that is further off than this teaches nothing, and counts against the gyro.
const MAX_SIGMAS: f64 = 5.0;
/// The gyro is set aside once this many windows, and a third of them all, have counted against it.
const MAX_MISFITS: usize = 4;

/// A turn or an orientation, and the covariance of its error in the frame that it ends in.
#[derive(Clone, Copy, Debug)]
pub struct Turn {
    pub rotation: UnitQuaternion<f64>,
    pub covariance: Matrix3<f64>,
}

pub struct Gyro {
    readings: Vec<Reading>,
    /// The bias about each axis, and then how much later the readings are stamped than the images.
    errors: Vector4<f64>,
    covariance: Matrix4<f64>,
    /// The time and the camera's orientation at the start of the window.
    window: Option<(f64, Turn)>,
    windows: usize,
    misfits: usize,
}

impl Default for Gyro {
    fn default() -> Self {
        let sigmas = Vector4::new(BIAS_SIGMA, BIAS_SIGMA, BIAS_SIGMA, DELAY_SIGMA_S);
        Self {
            readings: Vec::new(),
            errors: Vector4::zeros(),
            covariance: Matrix4::from_diagonal(&sigmas.component_mul(&sigmas)),
            window: None,
            windows: 0,
            misfits: 0,
        }
    }
}

impl Gyro {
    /// Takes in readings, which may repeat earlier ones.
    pub fn hear(&mut self, rates: &[Reading]) {
        let Some(newest) = rates.last() else { return };
        if self.readings.last().is_some_and(|last| last.stamp_s > newest.stamp_s + MAX_HOLD_S) {
            // The clock has started again.
            self.readings.clear();
            self.window = None;
        }
        for reading in rates {
            let is_new = self.readings.last().is_none_or(|last| reading.stamp_s > last.stamp_s);
            if is_new && reading.stamp_s.is_finite() && reading.value.norm().is_finite() {
                self.readings.push(*reading);
            }
        }
        let old = self.readings.partition_point(|reading| reading.stamp_s < newest.stamp_s - MEMORY_S);
        self.readings.drain(..old);
    }

    /// The rate at a time on the images' clock, less the bias.
    fn rate_at(&self, stamp_s: f64) -> Option<Vector3<f64>> {
        let at_s = stamp_s + self.errors[3];
        let next = self.readings.partition_point(|reading| reading.stamp_s < at_s);
        let before = self.readings.get(next.saturating_sub(1))?;
        let after = self.readings.get(next).unwrap_or(before);
        if (at_s - before.stamp_s).abs().min((after.stamp_s - at_s).abs()) > MAX_HOLD_S {
            return None;
        }
        let gap_s = after.stamp_s - before.stamp_s;
        let share = if gap_s > 0.0 { (at_s - before.stamp_s) / gap_s } else { 0.0 };
        Some(before.value.lerp(&after.value, share) - self.errors.xyz())
    }

    /// The turn between two times with its noise alone, and its derivatives by the four errors.
    fn integrate(&self, from_s: f64, to_s: f64) -> Option<(Turn, Matrix3x4<f64>)> {
        const STEP_S: f64 = 0.004;
        let duration_s = to_s - from_s;
        if self.is_set_aside() || !(0.0..MEMORY_S).contains(&duration_s) {
            return None;
        }
        let steps = (duration_s / STEP_S).ceil().max(1.0);
        let step_s = duration_s / steps;
        let mut rotation = UnitQuaternion::identity();
        let mut by_bias = Matrix3::zeros();
        let mut angle = 0.0;
        for step in 0..steps as usize {
            let rate = self.rate_at(from_s + (step as f64 + 0.5) * step_s)?;
            let turn = UnitQuaternion::from_scaled_axis(rate * step_s);
            rotation *= turn;
            by_bias = turn.inverse().to_rotation_matrix() * by_bias - Matrix3::identity() * step_s;
            angle += rate.norm() * step_s;
        }
        let mut jacobian = by_bias.insert_column(3, 0.0);
        jacobian.set_column(3, &(self.rate_at(to_s)? - rotation.inverse() * self.rate_at(from_s)?));
        let variance = NOISE.powi(2) * duration_s + (SCALE_SIGMA * angle).powi(2);
        Some((Turn { rotation, covariance: Matrix3::identity() * variance }, jacobian))
    }

    /// The camera at `from_s` from the camera at `to_s`, if the readings cover that time.
    pub fn turn(&self, from_s: f64, to_s: f64) -> Option<Turn> {
        let (turn, jacobian) = self.integrate(from_s, to_s)?;
        Some(Turn { covariance: turn.covariance + jacobian * self.covariance * jacobian.transpose(), ..turn })
    }

    /// Learns from the camera's orientation in the world, as the view alone has it.
    pub fn compare(&mut self, stamp_s: f64, seen: Turn) {
        if self.window.is_some_and(|(start_s, _)| (0.0..WINDOW_S).contains(&(stamp_s - start_s))) {
            return;
        }
        let Some((start_s, start)) = self.window.replace((stamp_s, seen)) else { return };
        let Some((turn, jacobian)) = self.integrate(start_s, stamp_s) else { return };
        for axis in 0..3 {
            self.covariance[(axis, axis)] += BIAS_WALK.powi(2) * (stamp_s - start_s);
        }
        let residual = (turn.rotation.inverse() * start.rotation.inverse() * seen.rotation).scaled_axis();
        let noise = turn.covariance + start.covariance + seen.covariance;
        let expected = noise + jacobian * self.covariance * jacobian.transpose();
        let Some(weight) = expected.try_inverse() else { return };
        self.windows += 1;
        if residual.dot(&(weight * residual)) > MAX_SIGMAS.powi(2) {
            self.misfits += 1;
            return;
        }
        let gain = self.covariance * jacobian.transpose() * weight;
        self.errors += gain * residual;
        self.covariance = ((Matrix4::identity() - gain * jacobian) * self.covariance).symmetric_part();
    }

    /// The camera's next orientation cannot be compared with its last, as after a loss or a correction.
    pub fn break_window(&mut self) {
        self.window = None;
    }

    fn is_set_aside(&self) -> bool {
        self.misfits >= MAX_MISFITS && 3 * self.misfits > self.windows
    }

    pub fn warning(&self) -> Option<String> {
        let warning = "the gyro does not turn as the depth does, so it was set aside. Its axes, its unit or its \
                       clock are probably not those that the recording states";
        self.is_set_aside().then(|| warning.into())
    }
}
