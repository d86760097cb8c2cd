//! Reading the calibration of the streams that a pipeline has started.

use realsense_rust::kind::{Rs2DistortionModel, Rs2Option, Rs2StreamKind};
use realsense_rust::pipeline::ActivePipeline;
use realsense_rust::stream_profile::StreamProfile;

use super::device::{failed, sensor_of};
use crate::Result;
use crate::geometry::{Calibration, ColourCamera, Distortion, Intrinsics, pose_from_columns};
use crate::source::bytes::as_decimal;

pub fn read(pipeline: &ActivePipeline) -> Result<Calibration> {
    let (depth, depth_distortion) = lens(depth_stream(pipeline)?)?;
    let depth_unit_m = depth_unit_m(pipeline).ok_or_else(|| failed("it does not tell its depth unit"))?;
    Ok(Calibration { depth, depth_distortion, depth_unit_m, colour: colour(pipeline)? })
}

fn stream(pipeline: &ActivePipeline, kind: Rs2StreamKind) -> Option<&StreamProfile> {
    pipeline.profile().streams().iter().find(|profile| profile.kind() == kind)
}

fn depth_stream(pipeline: &ActivePipeline) -> Result<&StreamProfile> {
    stream(pipeline, Rs2StreamKind::Depth).ok_or_else(|| failed("it has no depth stream"))
}

/// This asks the camera itself, over USB.
pub fn depth_unit_m(pipeline: &ActivePipeline) -> Option<f64> {
    let sensor = sensor_of(pipeline.profile().device(), Rs2StreamKind::Depth)?;
    let unit_m = sensor.get_option(Rs2Option::DepthUnits).filter(|&unit_m| unit_m > 0.0)?;
    Some(as_decimal(unit_m))
}

/// The SDK asks the camera only if its temperature has changed.
pub fn colour(pipeline: &ActivePipeline) -> Result<Option<ColourCamera>> {
    let Some(colour) = stream(pipeline, Rs2StreamKind::Color) else { return Ok(None) };
    Ok(Some(colour_camera(colour, depth_stream(pipeline)?)?))
}

fn colour_camera(colour: &StreamProfile, depth: &StreamProfile) -> Result<ColourCamera> {
    let (intrinsics, distortion) = lens(colour)?;
    let extrinsics = depth.extrinsics(colour).map_err(failed)?;
    let colour_from_depth =
        pose_from_columns(extrinsics.rotation().map(f64::from), extrinsics.translation().map(f64::from))
            .ok_or_else(|| failed("its colour camera is not calibrated; use --depth-only"))?;
    Ok(ColourCamera { intrinsics, distortion, colour_from_depth, estimated: false })
}

fn lens(profile: &StreamProfile) -> Result<(Intrinsics, Distortion)> {
    let lens = profile.intrinsics().map_err(failed)?;
    let intrinsics = Intrinsics::new(
        [lens.width(), lens.height()],
        [lens.fx(), lens.fy(), lens.ppx(), lens.ppy()].map(f64::from),
    );
    let model = match lens.distortion().model {
        Rs2DistortionModel::None => "None",
        Rs2DistortionModel::BrownConrady
        | Rs2DistortionModel::BrownConradyModified
        | Rs2DistortionModel::BrownConradyInverse => "Brown Conrady",
        Rs2DistortionModel::KannalaBrandt => "Kannala Brandt",
        Rs2DistortionModel::FThetaFisheye => "Ftheta",
    };
    let distortion = Distortion::named(model, &lens.distortion().coeffs.map(f64::from)).map_err(failed)?;
    Ok((intrinsics, distortion))
}
