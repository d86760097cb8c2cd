//! Turning the scan's axes, which have y down and z forward, into those that other programs expect.

/// Puts y up, so that what the camera first saw faces +z.
pub fn y_up([x, y, z]: [f32; 3]) -> [f32; 3] {
    [x, -y, -z]
}

/// Puts z up, so that what the camera first saw faces -y.
pub fn z_up([x, y, z]: [f32; 3]) -> [f32; 3] {
    [x, z, -y]
}
