use super::*;

#[test]
fn the_voxel_that_a_refusal_names_is_not_refused() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut refusals = 0;
    for _ in 0..200 {
        let job = Job { is_textured: random.bool(), triangles: random.bool().then_some(200_000) };
        let blocks = random.usize(1000..5_000_000);
        let budget_mb = random.usize(1500..8000);
        let Err(refusal) = job.refuse_past(budget_mb, blocks, 0.01) else { continue };
        let message = refusal.to_string();
        let voxel_m: f32 =
            message.split_once("--voxel ").unwrap().1.split_once(',').unwrap().0.parse().unwrap();
        job.refuse_past(budget_mb, (blocks as f32 * (0.01 / voxel_m).powi(2)) as usize, voxel_m).unwrap();
        refusals += 1;
    }
    assert!((50..190).contains(&refusals), "{refusals} were refused");
}
