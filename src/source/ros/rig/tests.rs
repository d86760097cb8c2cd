use super::*;
use crate::source::ros::serialisation::{Message, Serialisation};

fn words(words: &[u32]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_le_bytes()).collect()
}

#[test]
fn a_region_of_interest_moves_the_principal_point() {
    let header_with_no_frame = words(&[0, 0, 0, 0]);
    let height_and_width = words(&[480, 640]);
    let no_model_or_distortion = words(&[0, 0]);
    let mut matrices = [0f64; 30];
    matrices[..6].copy_from_slice(&[500.0, 0.0, 320.0, 0.0, 500.0, 240.0]);
    let matrices = bytemuck::cast_slice(&matrices).to_vec();
    let binning_and_region = words(&[0, 0, 100, 40, 240, 320]);
    let bytes = [
        header_with_no_frame,
        height_and_width,
        no_model_or_distortion,
        matrices,
        binning_and_region,
        vec![0],
    ];
    let info = Message::new(Serialisation::Ros1, bytes.concat()).unwrap().decode().unwrap();
    let lens = lens_of(&info, Rectification::Raw, None).unwrap();
    assert_eq!(lens.intrinsics, Intrinsics::new([320, 240], [500.0, 500.0, 220.0, 200.0]));
}
