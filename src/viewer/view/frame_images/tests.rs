use egui_kittest::Harness;
use egui_kittest::kittest::Queryable;

use super::*;
use crate::testing::room;

#[test]
fn a_colour_image_stays_for_a_moment_when_frames_have_none() {
    let mut frames = room([32, 24], 3).all_frames();
    frames[1].colour = None;
    frames[2].colour = None;
    frames[2].stamp_s += COLOUR_HOLD_S;
    let mut images = FrameImages::default();
    let mut panel =
        Harness::new_ui_state(|ui, index: &mut usize| images.show_both(ui, &frames[*index], None), 0);
    for (index, is_shown) in [true, true, false].into_iter().enumerate() {
        *panel.state_mut() = index;
        panel.run_steps(1);
        assert_eq!(panel.query_by_label("No colour").is_none(), is_shown, "frame {index}");
    }
}
