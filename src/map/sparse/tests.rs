use nalgebra::{DMatrix, DVector};

use super::*;

#[test]
fn random_systems_agree_with_the_dense_solution() {
    let mut random = fastrand::Rng::with_seed(5);
    for count in [2, 7, 25] {
        let mut system = System::new(std::iter::repeat_n(0.1, count));
        let mut dense = DMatrix::identity(6 * count, 6 * count) * 0.1;
        let mut right = DVector::zeros(6 * count);
        for _ in 0..2 * count {
            let first = random.usize(..count);
            let ends = [first, (first + random.usize(1..count)) % count];
            let jacobians = [(); 2].map(|()| Matrix6::from_fn(|_, _| random.f64() - 0.5));
            let terms = Terms {
                matrix: jacobians.map(|a| jacobians.map(|b| a.tr_mul(&b))),
                right: jacobians.map(|jacobian| jacobian.column(0).into()),
            };
            system.add(ends, &terms);
            for i in 0..2 {
                let mut rows = right.fixed_rows_mut::<6>(6 * ends[i]);
                rows += terms.right[i];
                for j in 0..2 {
                    let mut block = dense.fixed_view_mut::<6, 6>(6 * ends[i], 6 * ends[j]);
                    block += terms.matrix[i][j];
                }
            }
        }
        let solved = DVector::from_iterator(6 * count, system.solve().unwrap().iter().flatten().copied());
        let residual = (dense * solved - right).amax();
        assert!(residual < 1e-9, "{count} unknowns: {residual}");
    }
}
