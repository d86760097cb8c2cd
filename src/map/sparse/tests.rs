use nalgebra::{DMatrix, DVector};

use super::*;

#[test]
fn random_systems_agree_with_the_dense_solution() {
    let mut random = fastrand::Rng::with_seed(5);
    for count in [2, 7, 25] {
        let mut system = System::new(std::iter::repeat_n(0.1, count));
        let (mut dense, mut right) =
            (DMatrix::identity(6 * count, 6 * count) * 0.1, DVector::zeros(6 * count));
        for _ in 0..2 * count {
            let a = random.usize(..count);
            let ends = [a, (a + random.usize(1..count)) % count];
            let jacobians = [(); 2].map(|()| Matrix6::from_fn(|_, _| random.f64() - 0.5));
            let (matrix, pulls) =
                (jacobians.map(|a| jacobians.map(|b| a.tr_mul(&b))), jacobians.map(|j| j.column(0).into()));
            system.add(ends, &matrix, &pulls);
            for (i, j) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                let mut block = dense.fixed_view_mut::<6, 6>(6 * ends[i], 6 * ends[j]);
                block += matrix[i][j];
                let mut rows = right.fixed_rows_mut::<6>(6 * ends[i]);
                rows += pulls[i] / 2.0;
            }
        }
        let solved = DVector::from_iterator(6 * count, system.solve().unwrap().iter().flatten().copied());
        assert!((dense * solved - right).amax() < 1e-9);
    }
}
